//! A picture of when each store ran: time goes across, and each storing op has a lane whose height is its buffer.

use affirun_interp::Source as Allocation;
use affirun_ir::{Module, Position};
use affirun_oracle::{stop, store_order};
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::{clipped, counted};
use crate::{Explanation, Inputs, Settings, Sighting, Site};

/// How many of a run's stores are followed.
const STORES: usize = 100_000;
/// How many of them one lane draws.
const DOTS: usize = 200;
const LANES: usize = 12;
/// The colours that the style sheet has for lanes.
const TONES: usize = 6;

const WIDTH: f64 = 640.0;
const LEFT: f64 = 130.0;
const RIGHT: f64 = WIDTH - 16.0;
const TOP: f64 = 22.0;
const LANE_HEIGHT: f64 = 72.0;
const PADDING: f64 = 12.0;

/// The stores of one run, and the accesses that the explanation names.
struct Timeline<'a> {
    stores: Vec<Site>,
    load: Option<&'a Site>,
    guilty: Vec<&'a Site>,
}

/// The stores of one op to one allocation, by their numbers in the run.
type Lane = Vec<usize>;

/// The two runs on one scale, unless neither stores anything.
pub(super) fn pictures(
    [source, target]: &[Module; 2],
    inputs: &Inputs,
    settings: &Settings,
    explanation: Option<&Explanation>,
) -> Option<Markup> {
    let stores = |module| store_order(module, inputs, settings, STORES);
    let source = Timeline::new(stores(source), explanation.map(|it| &it.source), None);
    let missed = explanation.and_then(|it| it.missed.as_ref());
    let target = Timeline::new(stores(target), explanation.map(|it| &it.target), missed);
    let length = source.stores.len().max(target.stores.len());
    (length > 0).then(|| {
        html! {
            p.quiet {
                "Each dot is one cell being stored. Time runs to the right; each op that stores has a lane, with the "
                "buffer's first cell at the top. Point at a dot for its loop values."
                @if !source.guilty.is_empty() || !target.guilty.is_empty() { " Rings are the stores marked above." }
            }
            div.pair { (source.picture("Source", length)) (target.picture("Target", length)) }
        }
    })
}

impl<'a> Timeline<'a> {
    fn new(stores: Vec<Site>, sighting: Option<&'a Sighting>, missed: Option<&'a Site>) -> Self {
        let guilty = sighting.and_then(|it| it.store.as_ref()).into_iter().chain(missed).collect();
        Self { stores, load: sighting.and_then(|it| it.load.as_ref()), guilty }
    }

    fn is_guilty(&self, number: usize) -> bool {
        self.guilty.iter().any(|site| site.time == self.stores[number].time)
    }

    /// The lanes to draw in the order of their first stores, and how many more there are.
    fn lanes(&self) -> (Vec<Lane>, usize) {
        let mut lanes: FxHashMap<(Position, &Allocation), Lane> = FxHashMap::default();
        for (number, store) in self.stores.iter().enumerate() {
            lanes.entry((position(store), &store.allocation)).or_default().push(number);
        }
        let mut lanes: Vec<_> = lanes.into_values().collect();
        let left_out = lanes.len().saturating_sub(LANES);
        lanes.sort_by_cached_key(|lane| (!lane.iter().any(|&number| self.is_guilty(number)), lane[0]));
        lanes.truncate(LANES);
        lanes.sort_by_key(|lane| lane[0]);
        (lanes, left_out)
    }

    fn picture(&self, title: &str, length: usize) -> Markup {
        let (lanes, left_out) = self.lanes();
        let x = |number: f64| rounded(LEFT + (RIGHT - LEFT) * (number + 0.5) / length as f64);
        let bottom = TOP + LANE_HEIGHT * lanes.len() as f64;
        let count = counted(self.stores.len() as u64, "store");
        let is_cut = self.stores.len() == STORES;
        let load = self.load.map(|load| (load, self.stores.partition_point(|store| store.time < load.time)));
        html! {
            figure.pane {
                figcaption {
                    b { (title) } " "
                    span.quiet {
                        @if is_cut { "the first " } (count)
                        @if lanes.iter().any(|lane| lane.len() > DOTS) { ", of which a sample is drawn" }
                        @if left_out > 0 { "; " (counted(left_out as u64, "lane")) " left out" }
                    }
                }
                svg viewBox={ "0 0 " (WIDTH) " " (bottom + 24.0) } role="img" aria-label={ (title) ": the order of " (count) } {
                    @for (row, lane) in lanes.iter().enumerate() { (self.lane(lane, TOP + LANE_HEIGHT * row as f64, x)) }
                    @if let Some((load, before)) = load.filter(|&(_, before)| before < STORES) {
                        @let x = x(before as f64 - 0.5);
                        line.load x1=(x) x2=(x) y1=(TOP - 4.0) y2=(bottom) {}
                        text.load x=(x) y=(TOP - 8.0) text-anchor=(if x < (LEFT + RIGHT) / 2.0 { "start" } else { "end" }) {
                            "the load of " (clipped(&load.cell(), 28))
                        }
                    }
                    text.axis x=(LEFT) y=(bottom + 15.0) { "earlier" }
                    text.axis x=(RIGHT) y=(bottom + 15.0) text-anchor="end" { "later" }
                }
            }
        }
    }

    fn lane(&self, lane: &Lane, top: f64, x: impl Fn(f64) -> f64) -> Markup {
        let first = &self.stores[lane[0]];
        let extents = self.extents(first);
        let y = |store| rounded(top + PADDING + (LANE_HEIGHT - 2.0 * PADDING) * depth(store, &extents));
        let step = lane.len().div_ceil(DOTS);
        let drawn =
            lane.iter().enumerate().filter(|&(nth, &number)| nth % step == 0 || self.is_guilty(number));
        let radius = if self.stores.len() > 100 { 2.0 } else { 3.5 };
        html! {
            g class={ "tone-" (tone(&first.allocation)) } {
                rect.lane x=(LEFT - 6.0) y=(top + 2.0) width=(RIGHT - LEFT + 12.0) height=(LANE_HEIGHT - 4.0) rx="4" {}
                text.name x="10" y=(top + 32.0) { title { (first.buffer) } (clipped(&first.buffer, 14)) }
                text.axis x="10" y=(top + 48.0) { @if first.is_call { "call, " } "line " (position(first).line) }
                @for (_, &number) in drawn {
                    @let store = &self.stores[number];
                    @let (x, y) = (x(number as f64), y(store));
                    @if self.is_guilty(number) { circle.ring cx=(x) cy=(y) r="8" {} }
                    circle cx=(x) cy=(y) r=(radius) {
                        title { (store.cell()) " = " (store.value) (stop::loops(&store.location)) }
                    }
                }
            }
        }
    }

    /// In each dimension, one more than the greatest index at which any op stores to the same buffer.
    fn extents(&self, store: &Site) -> Vec<f64> {
        let mut extents = vec![1.0_f64; store.indices.len()];
        for other in
            self.stores.iter().filter(|it| it.allocation == store.allocation && it.buffer == store.buffer)
        {
            for (extent, &index) in extents.iter_mut().zip(&other.indices) {
                *extent = extent.max(index as f64 + 1.0);
            }
        }
        extents
    }
}

/// Where the op stands, or the call of the stub that it stands in.
fn position(store: &Site) -> Position {
    store.location.frames.iter().find(|frame| !frame.in_stub).map(|frame| frame.position).unwrap_or_default()
}

/// How far through its buffer a cell lies in row-major order, from 0 to 1.
fn depth(store: &Site, extents: &[f64]) -> f64 {
    let last = extents.iter().product::<f64>() - 1.0;
    let cell =
        extents.iter().zip(&store.indices).fold(0.0, |cell, (extent, &index)| cell * extent + index as f64);
    if last > 0.0 { (cell / last).clamp(0.0, 1.0) } else { 0.5 }
}

/// An argument has one colour in both programs. Other buffers cannot be matched up, and share a colour.
fn tone(allocation: &Allocation) -> usize {
    match allocation {
        Allocation::Argument(number) => 1 + number % (TONES - 1),
        _ => 0,
    }
}

fn rounded(coordinate: f64) -> f64 {
    (coordinate * 10.0).round() / 10.0
}
