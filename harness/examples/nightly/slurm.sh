#!/bin/sh
# Submits a campaign as a Slurm array, and a job that merges its shards into OUT/all when they have ended.
#
#     slurm.sh SHARDS OUT FLAGS...     FLAGS go to `affirun fuzz`; SBATCH_* variables set the partition and limits
set -eu
shards=$1 out=$2
shift 2
mkdir -p "$out"
# A shard that is preempted gets SIGTERM and saves; when it is requeued it resumes.
array=$(sbatch --parsable --array="1-$shards" --requeue --output="$out/shard-%a.log" /dev/stdin "$shards" "$out" "$@" <<'JOB'
#!/bin/sh
shards=$1 out=$2 shard=$SLURM_ARRAY_TASK_ID
shift 2
exec affirun fuzz --jobs "$SLURM_CPUS_ON_NODE" --shard "$shard/$shards" --out "$out/shard-$shard" "$@"
JOB
)
# A shard with a finding exits with 1, so the merge waits for any end.
sbatch --wait --dependency="afterany:${array%%;*}" --output="$out/all.log" /dev/stdin "$out" <<'JOB'
#!/bin/sh
exec affirun merge "$1"/shard-*/ --out "$1/all" --html "$1/all.html"
JOB
