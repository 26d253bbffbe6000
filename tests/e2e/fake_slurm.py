"""Stand-ins for sbatch, squeue and scancel. An array runs to its end inside sbatch, unless the file `hold` exists."""

SBATCH = """
#!/bin/sh
echo "$*" >> "$FAKE_SLURM/sbatch.calls"
for word; do
  case $word in --array=*) tasks=${word#*=} ;; --output=*) log=${word#*=} ;; esac
done
[ -e "$FAKE_SLURM/hold" ] && exit
for task in $(seq "${tasks%-*}" "${tasks#*-}"); do
  SLURM_ARRAY_TASK_ID=$task sh "$word" >> "${log%/*}/$task.log" 2>&1
done
true
"""
# A held task waits on the cluster `far`, and is seen only by those who ask there.
SQUEUE = """
#!/bin/sh
case " $* " in *" --clusters=far "*) [ -e "$FAKE_SLURM/hold" ] && printf 'CLUSTER: far\\ntask 1\\n' ;; esac
true
"""
SCANCEL = """
#!/bin/sh
echo "$*" >> "$FAKE_SLURM/scancel.calls"
"""


def install(kassay):
    for name, script in {"sbatch": SBATCH, "squeue": SQUEUE, "scancel": SCANCEL}.items():
        folder = kassay.write(f"fake-slurm/{name}", script, executable=True).parent
    kassay.environment.update(FAKE_SLURM=str(folder), PATH=f"{folder}:{kassay.environment['PATH']}")
    return folder
