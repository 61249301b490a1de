#!/bin/sh
# One night's campaign. It fails only for a cause that the last night did not have.
#
#     nightly.sh STATE FLAGS...     STATE is a folder that is kept between nights; FLAGS go to `affirun fuzz`
set -u
state=$1
shift
mkdir -p "$state/known"
rm -rf "$state/tonight"
affirun fuzz --seed "${SEED:-$(date +%Y%m%d)}" --known "$state/known" --out "$state/tonight" \
  --html "$state/report.html" --lit "$@"
status=$?
# A night that could not judge would forget what it did not replay.
if [ $status -le 1 ]; then
  rm -rf "$state/known"
  cp -R "$state/tonight" "$state/known"
fi
exit $status
