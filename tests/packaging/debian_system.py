"""A minimal Debian in a directory, with the real apt and the simulated driver. It needs root."""

import shutil
import subprocess

from packages import HOST_CPU, run, simulator

# The mounts and every process end with the script's namespaces.
ENTER = """
    mount -t proc proc "$1/proc" && mount -t tmpfs dev "$1/dev" || exit
    for name in null zero urandom; do
        touch "$1/dev/$name" && mount --bind "/dev/$name" "$1/dev/$name" || exit
    done
    exec chroot "$1" sh -ec "$2"
"""


class DebianSystem:
    def __init__(self, root, archive):
        self.root = root
        root.mkdir()
        run("tar", "-C", root, "-xf", archive)
        shutil.copytree(simulator(HOST_CPU), root / "opt/sim")
        shutil.copy("/etc/resolv.conf", root / "etc")
        policy = root / "usr/sbin/policy-rc.d"
        policy.write_text("#!/bin/sh\n# Installing a package starts no daemon.\nexit 101\n")
        policy.chmod(0o755)
        self.shell("apt-get -qq update")

    def shell(self, script, status=0, **variables):
        environment = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive"}
        command = ["unshare", "--mount", "--pid", "--kill-child", "sh", "-c", ENTER, "sh"]
        done = subprocess.run(
            [*command, self.root, script],
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def on_gpus(self, spec, script, status=0, host=1):
        """`host` goes into the cards' UUIDs."""
        simulated = {"LD_LIBRARY_PATH": "/opt/sim", "GPU_SIM": spec, "GPU_SIM_HOST": str(host)}
        return self.shell(script, status, **simulated)

    def packages(self):
        listing = self.shell("dpkg-query --show --showformat '${db:Status-Status} ${Package}\\n'")
        return {line.split()[1] for line in listing.splitlines() if line.startswith("installed ")}

    def install(self, *debs, also=""):
        """Returns the names of the packages that this added."""
        before = self.packages()
        for deb in debs:
            shutil.copy(deb, self.root / "opt")
        files = " ".join(f"/opt/{deb.name}" for deb in debs)
        self.shell(f"apt-get -qq install --no-install-recommends {files} {also}")
        return self.packages() - before
