"""Downloading CBIS-DDSM.

The tables come from The Cancer Imaging Archive, and the crops from the Imaging Data Commons.
idc-index says which bucket and prefix hold each series. Its own downloader takes whole series,
which are nearly all mask, so the files are listed and fetched here through S3's public HTTP API.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import requests
from requests.adapters import HTTPAdapter
from tqdm import tqdm
from urllib3.util import Retry

from lab.data.cbis import Case, find_crop, read_cases, table_names
from lab.errors import InputError
from lab.util.files import staged
from lab.util.threads import in_threads

TABLES_URL = "https://www.cancerimagingarchive.net/wp-content/uploads"
S3_URL = "https://s3.amazonaws.com"
CITATIONS = """\
If you publish with these data, their sources ask you to cite:
- Sawyer-Lee, Gimenez, Hoogi and Rubin (2016), the data set, doi:10.7937/K9/TCIA.2016.7O02S9CY
- Lee and others (2017), Scientific Data 4:170177, doi:10.1038/sdata.2017.177
- Clark and others (2013), The Cancer Imaging Archive, doi:10.1007/s10278-013-9622-7
- Fedorov and others (2023), the Imaging Data Commons, doi:10.1148/rg.230180"""
_CONNECTIONS = 8
_RETRY = Retry(6, status_forcelist=(408, 429, 500, 502, 503, 504), backoff_factor=0.5)
_PAGE = re.compile(rb"(?is)(\xef\xbb\xbf)?\s*(<!--.*?-->\s*)*<(!doctype html|html|head|body)")


@dataclass(frozen=True)
class _Remote:
    size: int
    url: str
    target: Path


def idc_locations() -> dict[str, str]:
    """The S3 address of each CBIS-DDSM series, from idc-index's offline index."""
    try:
        from idc_index import IDCClient
    except ImportError:
        raise InputError(
            'Fetching needs idc-index. In a clone of the project, run: pip install ".[cbis]"'
        ) from None
    index = IDCClient.client().index
    rows = index[index.collection_id == "cbis_ddsm"]
    return dict(zip(rows.SeriesInstanceUID, rows.series_aws_url, strict=True))


def _session() -> requests.Session:
    """Retries a refused connection or a busy server, waiting twice as long each time."""
    session = requests.Session()
    session.headers["User-Agent"] = "gaussian-bayes-lab"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=_CONNECTIONS, max_retries=_RETRY))
    return session


def _get(session: requests.Session, url: str) -> bytes:
    try:
        answer = session.get(url, timeout=60)
        answer.raise_for_status()
        if _PAGE.match(answer.content):
            raise OSError("the answer is a web page, not the file")
        return bytes(answer.content)
    except OSError as error:
        raise InputError(
            f"Could not fetch {url} ({error}). Check the connection and run the same command "
            "again: finished files are kept."
        ) from None


def _download(session: requests.Session, url: str, target: Path) -> None:
    if not target.exists():
        content = _get(session, url)
        with staged(target) as scratch:
            scratch.write_bytes(content)


def _listing(session: requests.Session, location: str, folder: Path) -> list[_Remote]:
    bucket, _, prefix = location.removeprefix("s3://").removesuffix("*").partition("/")
    url = f"{S3_URL}/{bucket}?{urlencode({'list-type': 2, 'prefix': prefix})}"
    try:
        entries = ElementTree.fromstring(_get(session, url)).findall("{*}Contents")
    except ElementTree.ParseError:
        raise InputError(f"{url} did not answer with a list of files. Try again later.") from None
    sizes = {entry.findtext("{*}Key", ""): int(entry.findtext("{*}Size", "0")) for entry in entries}
    return [
        _Remote(size, f"{S3_URL}/{bucket}/{quote(name)}", folder / Path(name).name)
        for name, size in sizes.items()
        if name.endswith(".dcm")
    ]


def _has_crop(case: Case, out: Path) -> bool:
    try:
        find_crop([path for uid in case.series for path in (out / uid).glob("[!.]*.dcm")])
    except InputError:
        return False
    return True


def fetch_cbis(out: Path, abnormality: str, dry_run: bool = False) -> list[str]:
    """Get the tables and each crop that `out` lacks. Return the cases that have no crop."""
    locations = idc_locations()
    session = _session()
    for name in table_names(abnormality):
        _download(session, f"{TABLES_URL}/{name}", out / name)
    cases = read_cases(out, abnormality)
    wanted = [case for case in cases if not _has_crop(case, out)]

    def candidates(case: Case) -> list[_Remote]:
        known = [uid for uid in case.series if uid in locations]
        files = [file for uid in known for file in _listing(session, locations[uid], out / uid)]
        return sorted((file for file in files if not file.target.exists()), key=lambda f: f.size)

    listings = in_threads(candidates, wanted, _CONNECTIONS)
    plans = list(tqdm(listings, "Listing", len(wanted), disable=None))
    size = sum(files[0].size for files in plans if files) / 1e6
    skipped = sum(file.size for files in plans for file in files[1:]) / 1e6
    print(
        f"{len(cases) - len(wanted):,} of {len(cases):,} crops are here. To download: "
        f"{sum(map(bool, plans)):,} files, {size:,.1f} MB. Larger files ({skipped:,.1f} MB) are "
        "fetched only where the smallest turns out to be a mask.",
        flush=True,
    )
    if dry_run:
        return []

    def get(job: tuple[Case, list[_Remote]]) -> str | None:
        case, files = job
        for file in files:
            _download(session, file.url, file.target)
            if _has_crop(case, out):
                return None
        return case.name

    results = in_threads(get, zip(wanted, plans, strict=True), _CONNECTIONS)
    return [name for name in tqdm(results, "Downloading", len(wanted), disable=None) if name]
