"""Puts the Go programs into the wheel.

scripts/release names a folder of built programs in KEYMILL_PROGRAMS, with their platform in GOOS and GOARCH
and their version in KEYMILL_VERSION. Any other build compiles them from the clone, and so needs Go.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.version import InvalidVersion, Version

CLONE = Path(__file__).resolve().parent.parent

# The programs are static, so one Linux wheel serves both glibc and musl.
PLATFORM_TAGS = {
    "linux/amd64": "manylinux2014_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
}


def go(*args: str) -> str:
    if not shutil.which("go"):
        raise RuntimeError("building keymill from source needs Go: install it from go.dev, or install a keymill wheel")
    return subprocess.check_output(["go", *args], cwd=CLONE, env={**os.environ, "CGO_ENABLED": "0"}, text=True)


class VersionHook(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        release = os.environ.get("KEYMILL_VERSION", "0.0.0.dev0")
        try:
            metadata["version"] = str(Version(release))
        except InvalidVersion:  # such as v1.2.0-nightly
            metadata["version"] = str(Version(release.replace("-", "+", 1)))


class ProgramsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        platform = "/".join(go("env", "GOOS", "GOARCH").split())
        if platform in PLATFORM_TAGS:
            build_data["tag"] = f"py3-none-{PLATFORM_TAGS[platform]}"
        build_data["pure_python"] = False
        build_data["extra_metadata"] = {str(CLONE / name): name for name in ("LICENSE", "NOTICE")}
        if version == "editable":
            go("build", "-trimpath", "-o", "python/keymill/bin/", "./cmd/...")
            return
        if not (programs := os.environ.get("KEYMILL_PROGRAMS")):
            programs = self.scratch.name
            go("build", "-trimpath", "-ldflags=-s -w", "-o", programs + os.sep, "./cmd/...")
        build_data["force_include"] = {programs: "keymill/bin"}

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
