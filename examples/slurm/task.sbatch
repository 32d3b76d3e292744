#!/usr/bin/env bash
# One task of the array that submit starts: it fetches its share of the plans.
#SBATCH --job-name=pqpipe
#SBATCH --output=pqpipe-%A_%a.log
#SBATCH --open-mode=append
#SBATCH --cpus-per-task=2
#SBATCH --mem=2G
#SBATCH --time=12:00:00
set -euo pipefail
plans=$1 tasks=$2

# Checking again skips what an earlier array, or this task before a requeue, has fetched.
pqmeta share "$SLURM_ARRAY_TASK_ID/$tasks" <"$plans" | pqmeta stale | pgarrow --wrds --jobs 1 | arrowpq
