"""A one-node Slurm of the tests' own, with private keys, state and ports, that listens on loopback alone."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import time

CONFIG = """
ClusterName=kassay
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
PlugStackConfig={folder}/plugstack.conf
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
SlurmdParameters=config_overrides
KillWait=5
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=3
PartitionName=gpu Nodes=node Default=YES
PartitionName=cpu Nodes=node
"""
# Slurm's name look-ups fail on a machine whose only address is 127.0.0.1.
PRIVATE_NETWORK = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && hostname localhost && exec "$@"'


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.1)
    return found


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def can_isolate():
    return subprocess.run(["unshare", "--net", "--uts", "true"], capture_output=True).returncode == 0


class Cluster:
    """In a network of its own where that is allowed. Its clients are then wrappers that enter that network."""

    def __init__(self, folder):
        self.folder = folder
        self.daemons = []
        self.variables = {"SLURM_CONF": f"{folder}/slurm.conf", "PATH": f"{folder}/bin:{os.environ['PATH']}:/usr/sbin"}
        self.environment = {**os.environ, **self.variables}

    def __call__(self, *words):
        return subprocess.run(words, env=self.environment, capture_output=True, text=True).stdout

    def spawn(self, name, *words):
        with (self.folder / f"{name}.log").open("w") as log:
            self.daemons.append(subprocess.Popen(words, env=self.environment, stdout=log, stderr=log))

    def start_munge(self, prefix):
        (self.folder / "munge.key").touch(0o600)
        (self.folder / "munge.key").write_bytes(os.urandom(128))
        files = [f"--{name}-file={self.folder}/munge.{name}" for name in ("key", "pid", "seed")]
        # --force, because munged objects to any folder under /tmp.
        self.spawn("munged", *prefix, "munged", "-F", "--force", f"--socket={self.folder}/munge.socket", *files)
        wait_until((self.folder / "munge.socket").exists, f"munged; see the log in {self.folder}", 30)

    def move_programs_beside(self, process):
        (self.folder / "bin").mkdir()
        for name in ("slurmctld", "slurmd", "sbatch", "squeue", "scancel", "sinfo", "ss"):
            program = shutil.which(name, path=self.variables["PATH"])
            wrapper = self.folder / "bin" / name
            wrapper.write_text(f'#!/bin/sh\nexec nsenter --target {process.pid} --net --uts {program} "$@"\n')
            wrapper.chmod(0o755)

    def start(self):
        if can_isolate():
            host = "localhost"
            self.start_munge(["unshare", "--net", "--uts", "sh", "-c", PRIVATE_NETWORK, "sh"])
            self.move_programs_beside(self.daemons[0])
        else:
            host = socket.gethostname()
            assert socket.gethostbyname(host) == "127.0.0.1", "Slurm would listen on this host's network: run as root"
            self.start_munge([])
        controller_port, node_port = free_ports(2)
        ports = {"controller_port": controller_port, "node_port": node_port}
        config = CONFIG.format(host=host.split(".")[0], user=getpass.getuser(), folder=self.folder, **ports)
        (self.folder / "slurm.conf").write_text(config)
        self.spawn("slurmctld", "slurmctld", "-D")
        self.spawn("slurmd", "slurmd", "-D", "-N", "node")
        wait_until(lambda: len(self.addresses()) >= 2, f"Slurm to listen; see the logs in {self.folder}", 30)
        assert sorted(self.addresses()) == sorted(f"127.0.0.1:{port}" for port in ports.values())
        wait_until(lambda: self("sinfo", "--noheader", "--format=%t").strip() == "idle", "the node")

    def addresses(self):
        lines = self("ss", "--listening", "--tcp", "--udp", "--numeric", "--processes").splitlines()
        return [line.split()[4] for line in lines if any(f"pid={daemon.pid}," in line for daemon in self.daemons)]

    def queue(self):
        return self("squeue", "--noheader", "--array", "--format=%i %T").splitlines()

    def stop(self):
        try:
            if len(self.daemons) == 3 and all(daemon.poll() is None for daemon in self.daemons):
                self("scancel", "--me")
                wait_until(lambda: not self.queue(), "the queue to empty")
        finally:
            for daemon in reversed(self.daemons):
                daemon.kill()
                daemon.wait()
