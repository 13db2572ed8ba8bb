"""Bundles and peers, built on first use in a cache folder outside the repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spa-crawler" / "benchmarks"
SOURCES = Path(__file__).parent / "apps"
APPS = {"react": "react.jsx", "vue": "vue.js", "lit": "lit.js"}
PEERS = {
    "crawlee": ["crawlee[playwright,parsel]==1.11.0"],
    "scrapy": ["scrapy==2.20.0", "scrapy-playwright==0.0.48"],
    "crawl4ai": ["crawl4ai==0.9.5"],
}
_FOR_ALL_PEERS = ["playwright==1.66.1", "uvloop==0.24.0", "parsel>=1.10"]
_STATISTICS = "@vaadin/vaadin-usage-statistics/vaadin-usage-statistics"  # The Lit app's router would report home.


def bundle(app: str) -> Path:
    """Build an app for production. Returns the folder that holds app.js and, if it has styles, app.css."""
    folder = CACHE / "apps"
    shutil.copytree(SOURCES, folder, dirs_exist_ok=True)
    install = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"]
    _once(folder, (SOURCES / "package.json").read_text(), install)
    options = ["--bundle", "--minify", "--jsx=automatic", "--log-level=error", f"--outfile={app}/app.js"]
    options.append(f"--alias:{_STATISTICS}.js={_STATISTICS}-optout.js")
    subprocess.run([folder / "node_modules/.bin/esbuild", APPS[app], *options], cwd=folder, check=True)
    return folder / app


def peer_python(peer: str) -> Path:
    """The interpreter of the peer's own virtual environment."""
    folder = CACHE / peer
    python = folder / "bin" / "python"
    packages = PEERS[peer] + _FOR_ALL_PEERS
    create = [sys.executable, "-m", "venv", folder]
    _once(folder, " ".join(packages), create, [python, "-m", "pip", "install", "--quiet", *packages])
    return python


def _once(folder: Path, wanted: str, *commands: list) -> None:
    receipt = folder / "installed.txt"
    if receipt.exists() and receipt.read_text() == wanted:
        return
    print(f"Installing into {folder}", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    for command in commands:
        subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
    receipt.write_text(wanted)
