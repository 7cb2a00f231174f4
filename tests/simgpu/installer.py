"""Lays out one rig's drivers in a folder."""

import dataclasses
import json
import os
from pathlib import Path

from .rig import Rig

CUDA, NVML, OPENCL = "libcuda.so.1", "libnvidia-ml.so.1", "libsimcl.so"


def install_rig(rig: Rig, built: Path, dest_dir: str | Path) -> dict[str, str]:
    """Places the drivers from `built` in `dest_dir`; returns the variables that make a program use them.

    Installing again into the same folder is safe while programs are using it.
    """
    dest = Path(dest_dir).resolve()
    for folder in ("vendors", "occupancy", "events"):
        (dest / folder).mkdir(parents=True, exist_ok=True)
    for card in rig.cards:
        (dest / "occupancy" / card.id).touch()
    _replace(dest / "rig.json", json.dumps(dataclasses.asdict(rig), indent=1).encode())
    for key, name in (("cuda", CUDA), ("nvml", NVML)):
        _place_nvidia_library(built / name, dest, wanted=key in rig.nvidia.libraries)
    _register_icds(rig, built / OPENCL, dest)
    inherited = os.environ.get("LD_LIBRARY_PATH")
    return {
        "LD_LIBRARY_PATH": f"{dest}:{inherited}" if inherited else str(dest),
        "OCL_ICD_VENDORS": str(dest / "vendors"),
        "OCL_ICD_PLATFORM_SORT": "none",
        **rig.environment,
    }


def _place_nvidia_library(source: Path, dest: Path, wanted: bool) -> None:
    library, link = dest / source.name, dest / source.stem
    if not wanted:
        link.unlink(missing_ok=True)
        library.unlink(missing_ok=True)
        return
    _replace(library, source.read_bytes())
    if not link.is_symlink():
        link.symlink_to(library.name)


def _register_icds(rig: Rig, source: Path, dest: Path) -> None:
    registered: list[Path] = []
    for index, platform in enumerate(rig.platforms):
        library = dest / f"{'libigdrcl' if platform.driver == 'intel' else 'libsimcl'}-{index}.so"
        _replace(library, source.read_bytes())
        registered += [] if platform.shares_icd else [library] * platform.registrations
    vendors = dest / "vendors"
    names = {f"simgpu{index}.icd" for index in range(len(registered))}
    for stale in set(os.listdir(vendors)) - names:
        (vendors / stale).unlink()
    for name in sorted(names):
        (vendors / name).touch()
    # The loader takes the files in directory order, which only the file system decides.
    for name, library in zip(os.listdir(vendors), registered, strict=True):
        line = f"{library}\n"
        if (vendors / name).read_text(encoding="utf-8") != line:
            (vendors / name).write_text(line, encoding="utf-8")


def _replace(path: Path, content: bytes) -> None:
    if path.is_file() and path.read_bytes() == content:
        return
    draft = path.with_name(f"{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)
