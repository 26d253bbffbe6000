#!/bin/sh
# A sweep with compiles on CPU nodes and launches on GPU nodes:
#
#     sbatch slurm.sbatch SUITE_OR_DIR... [options of kassay run]
#
# This job only submits the arrays, retries lost tasks and merges; cancelling it cancels them. Submit it from a folder
# that every node sees. pip install kassay into an environment that they see too, and activate that. Change the
# partitions, the resources and --arch to suit your cluster.
#SBATCH --job-name=kassay
#SBATCH --partition=cpu
#SBATCH --time=12:00:00
#SBATCH --output=kassay-%j.log

exec kassay slurm --shards "${SHARDS:-8}" --arch sm_90a \
  --compile-sbatch=--partition=cpu --compile-sbatch=--cpus-per-task="${COMPILE_CPUS:-32}" \
  --sbatch=--partition=gpu --sbatch=--gres="${GRES:-gpu:1}" --sbatch=--cpus-per-task="${LAUNCH_CPUS:-8}" \
  --cache kassay-cache --history kassay-history.sqlite --out "kassay-$SLURM_JOB_ID" "$@"
