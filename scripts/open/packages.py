"""The pinned packages that the pictures and facts come from."""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Package:
    registry: str
    name: str
    version: str
    sha256: str

    def __str__(self) -> str:
        return f"{self.name} {self.version} ({self.registry})"

    def unpack(self, downloads: Path) -> Path:
        """The folder of the package's files. The first call downloads and unpacks it."""
        folder = downloads / f"{self.name}-{self.version}"
        if not folder.exists():
            archive = self._download(downloads)
            partial = downloads / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            if self.registry == "Debian":
                subprocess.run(["dpkg-deb", "-x", archive, partial], check=True)
            else:
                subprocess.run(["tar", "-xzf", archive, "-C", partial, "--strip-components=1"], check=True)
            partial.rename(folder)
        return folder

    def _download(self, downloads: Path) -> Path:
        if self.registry == "Debian":
            archive = downloads / f"{self.name}_{self.version}_all.deb"
            command = ["apt-get", "download", f"{self.name}={self.version}"]
        else:
            archive = downloads / f"{self.name}-{self.version}.tgz"
            command = ["npm", "pack", "--silent", f"{self.name}@{self.version}"]
        if not archive.exists():
            downloads.mkdir(parents=True, exist_ok=True)
            subprocess.run(command, cwd=downloads, check=True)
        if hashlib.sha256(archive.read_bytes()).hexdigest() != self.sha256:
            raise SystemExit(f"{archive} is not the pinned file; delete it and run again.")
        return archive


GCOMPRIS = Package(
    "Debian", "gcompris-qt-data", "3.1-2", "e9cf06ab2105529068df73085784e835d2ff03f870d2a8091f09125d40abac9f"
)
STELLARIUM = Package(
    "Debian", "stellarium-data", "0.22.2-1", "45aaebf39a814acbd6dcccea058c2f5651bcb5635599da03a215feeb51f4d5a5"
)
FLAG_ICONS = Package("npm", "flag-icons", "7.6.0", "99d6feb80562dcaa83700ef184094d7c7b6587cc216b3fab1546cb1643e611a9")
WORLD_COUNTRIES = Package(
    "npm", "world-countries", "5.1.0", "329eb6ef4099ffb590219c9beb634bf489a5e4b10d8ab0ac52a58ebf7b9f8495"
)
