//! Holds the solver to enumeration, for property tests and fuzzing.

use super::{Answer, Row, System};

/// Every variable is kept within this distance of zero, so that all points can be listed.
const RADIUS: i64 = 3;

/// Reads a small system from `bytes`, and panics if the solver answers it wrongly.
pub fn solver(bytes: &[u8]) {
    answer(bytes);
}

/// Reads a small system from `bytes`, and only solves it.
pub fn may_be_solvable(bytes: &[u8]) -> bool {
    let (variables, constraints) = read(bytes);
    solve(variables, &constraints) != Answer::No
}

/// The number of variables, and rows that are each an equality or not.
fn read(bytes: &[u8]) -> (usize, Vec<(bool, Row)>) {
    let (&first, bytes) = bytes.split_first().unwrap_or((&0, &[]));
    let variables = 1 + usize::from(first % 4);
    // Some systems have huge coefficients, to reach the overflow checks.
    let scale = |byte: u8| if first >= 240 && byte.is_multiple_of(3) { 1 << 57 } else { 1 };
    let constraints: Vec<(bool, Row)> = (bytes.chunks_exact(variables + 2).take(6))
        .map(|chunk| {
            let constant = i64::from(chunk[1] % 41) - 16;
            let coefficients = chunk[2..].iter().map(|&byte| (i64::from(byte % 15) - 7) * scale(byte / 15));
            (chunk[0].is_multiple_of(5), [constant].into_iter().chain(coefficients).collect())
        })
        .collect();
    (variables, constraints)
}

fn solve(variables: usize, constraints: &[(bool, Row)]) -> Answer {
    let mut system = System::default();
    for (equality, row) in constraints {
        if *equality { system.zero(row.clone()) } else { system.non_negative(row.clone()) }
    }
    for column in 1..=variables {
        for sign in [1, -1] {
            let mut row = Row::from_elem(0, column + 1);
            (row[0], row[column]) = (RADIUS, sign);
            system.non_negative(row);
        }
    }
    system.solve()
}

fn answer(bytes: &[u8]) -> Answer {
    let (variables, constraints) = read(bytes);
    let side = 2 * RADIUS + 1;
    let solvable = (0..side.pow(variables as u32)).any(|point| {
        constraints.iter().all(|(equality, row)| {
            let terms = row[1..].iter().zip(0..).map(|(&coefficient, axis)| {
                i128::from(coefficient) * i128::from(point / side.pow(axis) % side - RADIUS)
            });
            let value = i128::from(row[0]) + terms.sum::<i128>();
            if *equality { value == 0 } else { value >= 0 }
        })
    });
    let answer = solve(variables, &constraints);
    assert_ne!(answer, if solvable { Answer::No } else { Answer::Yes }, "{constraints:?}");
    answer
}

#[test]
fn the_solver_agrees_with_enumeration() {
    let mut random = fastrand::Rng::with_seed(1);
    let answers: Vec<Answer> = (0..20_000)
        .map(|_| answer(&std::iter::repeat_with(|| random.u8(..)).take(30).collect::<Vec<_>>()))
        .collect();
    let count = |wanted| answers.iter().filter(|&&answer| answer == wanted).count();
    assert!(count(Answer::Yes) > 2_000 && count(Answer::No) > 2_000);
    assert!(count(Answer::Unknown) < 1_200, "{} unknown", count(Answer::Unknown));
}
