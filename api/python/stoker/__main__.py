"""Makes `import stoker` work in the Python that runs this, be it a virtual environment's or conda's:

    python3 PREFIX/lib/python3/dist-packages/stoker

It makes one link among that Python's packages. A copy would miss upgrades, and a .pth file would bring along all of
the system's packages.
"""

import argparse
import os
import site
import sys
import sysconfig
from pathlib import Path


def packages_folder() -> Path:
    own = Path(sysconfig.get_path("purelib"))
    return own if os.access(own, os.W_OK) or not site.ENABLE_USER_SITE else Path(site.getusersitepackages())


def main() -> None:
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    module, link = Path(__file__).resolve().parent, packages_folder() / "stoker"
    try:
        if link.is_symlink():
            link.unlink()
        if link.resolve() != module:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(module)
    except OSError as error:
        sys.exit(f"cannot make the link {link}: {error.strerror}; add {module.parent} to PYTHONPATH instead")
    print(f"`import stoker` now works in {sys.executable}. To undo that, remove the link {link}.")


if __name__ == "__main__":
    main()
