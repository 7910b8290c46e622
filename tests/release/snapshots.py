"""A project's store and files as one JSON fixture, and back. Nothing here knows Spidey's tables."""

import base64
import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

FIXTURES = Path(__file__).parent / "fixtures"
# A store keeps absolute paths. This stands for the project's folder in them.
FOLDER = "@FOLDER@"
STORE = ".spidey/spidey.db"


def written(name):
    """A file that 0.1.0 wrote or printed."""
    return (FIXTURES / "written" / name).read_bytes()


def written_json(name):
    return json.loads(written(name))


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def known_keys(now, then):
    """`now` without the keys that `then` lacks, at any depth, since JSON objects may gain keys."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: known_keys(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [known_keys(*pair) for pair in zip(now, then, strict=True)]
    return now


def save(project, name):
    store = dump_mongo(project.mongo_url) if project.mongo_url else dump_sqlite(project.folder / STORE)
    files = {}
    for path in sorted(project.folder.rglob("*")):
        # report.html is large, and its layout is not public.
        if path.is_file() and path.name not in ("spidey.db", "report.html"):
            files[str(path.relative_to(project.folder))] = pack(path.read_bytes())
    text = json.dumps({"store": store, "files": files}, indent=1, ensure_ascii=False)
    text = text.replace(str(project.folder), FOLDER)
    (FIXTURES / project.kind / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def restore(project, name):
    text = (FIXTURES / project.kind / f"{name}.json").read_text(encoding="utf-8")
    snapshot = json.loads(text.replace(FOLDER, str(project.folder.resolve())))
    for relative, packed in snapshot["files"].items():
        path = project.folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(unpack(packed))
    if project.mongo_url:
        load_mongo(project.mongo_url, snapshot["store"])
    else:
        load_sqlite(project.folder / STORE, snapshot["store"])


def pack(data):
    try:
        return {"text": data.decode()}
    except UnicodeDecodeError:
        return {"gzip": base64.b64encode(gzip.compress(data, mtime=0)).decode()}


def unpack(packed):
    if "text" in packed:
        return packed["text"].encode()
    return gzip.decompress(base64.b64decode(packed["gzip"]))


def dump_sqlite(path):
    statements = []
    with closing(sqlite3.connect(path)) as database:
        # A dump leaves these out, and they say whose file it is, and in which format.
        for pragma in ("page_size", "auto_vacuum", "application_id", "user_version", "journal_mode"):
            (value,) = database.execute(f"PRAGMA {pragma}").fetchone()
            statements.append(f"PRAGMA {pragma} = {value};")
        statements.extend(database.iterdump())
    return statements


def load_sqlite(path, statements):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript("\n".join(statements))


def dump_mongo(url):
    from bson import json_util
    from pymongo import MongoClient

    def extended(documents):
        # The canonical form keeps each number's type.
        return [json_util.dumps(each, json_options=json_util.CANONICAL_JSON_OPTIONS) for each in documents]

    collections = {}
    with MongoClient(url) as client:
        database = client.get_default_database()
        for name in sorted(database.list_collection_names()):
            indexes = extended(database[name].list_indexes())
            collections[name] = {"indexes": indexes, "documents": extended(database[name].find())}
    return collections


def load_mongo(url, collections):
    from bson import json_util
    from pymongo import MongoClient

    with MongoClient(url) as client:
        database = client.get_default_database()
        for name, collection in collections.items():
            database.command("createIndexes", name, indexes=[json_util.loads(each) for each in collection["indexes"]])
            if collection["documents"]:
                database[name].insert_many(json_util.loads(each) for each in collection["documents"])
