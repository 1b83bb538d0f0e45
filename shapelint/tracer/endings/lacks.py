"""How libraries say that something is absent. The engine reads errors by the same words."""

import re

NETWORK = re.compile(
    r"URLError|HTTPError|ConnectionError|gaierror|[Nn]etwork is|name resolution|Max retries"
    r"|Couldn't (reach|connect)|[Ff]ailed to (download|connect)|Error downloading"
    r"|(?i:offline ?mode|(is|are|be|running|currently) offline)|_OFFLINE"
)
NO_FILE = re.compile(
    r"\b(File|Dataset|DataFiles|\w*Entry|Repository)?NotFoundError|NotADirectoryError|No such file"
    r"|[Nn]o (checkpoint|files?|data\w*) (was )?found"
    r"|(file|[Pp]ath(?! \()|directory|folder|[Cc]heckpoint|[Dd]ata ?set)\b.{0,200}"
    r"(not (be )?found|does not exist|doesn't exist)|NOT_FOUND"
)
OTHER_VERSION = re.compile(
    r"module '[\w.]+' has no attribute|was removed in|unexpected keyword argument|cannot import"
    r"|Unrecognized config option"
)
