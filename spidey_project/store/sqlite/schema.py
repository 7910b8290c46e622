"""The file format. Its version is the number of migrations applied, so never edit a released one."""

from spidey_project.store.entries import address_of, date_in, guid_in, story_in, time_in

APPLICATION_ID = 0x53504459

MIGRATIONS = (
    """
    CREATE TABLE crawls (
        n INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        options TEXT NOT NULL,
        series TEXT NOT NULL,
        created REAL NOT NULL,
        frontier TEXT NOT NULL,
        status TEXT NOT NULL,
        header_digest TEXT,
        deadline REAL,
        error TEXT,
        exit_code INTEGER,
        retry_of TEXT
    );
    CREATE TABLE jobs (
        crawl INTEGER NOT NULL,
        place INTEGER NOT NULL,
        url TEXT NOT NULL,
        depth INTEGER NOT NULL,
        round INTEGER NOT NULL,
        turn INTEGER NOT NULL,
        parent INTEGER,
        external INTEGER NOT NULL,
        again INTEGER NOT NULL,
        cookies TEXT,
        created REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'open',
        token INTEGER NOT NULL DEFAULT 0,
        lost INTEGER NOT NULL DEFAULT 0,
        worker TEXT,
        lease_end REAL,
        outcome TEXT,
        PRIMARY KEY (crawl, place)
    ) WITHOUT ROWID;
    CREATE UNIQUE INDEX jobs_by_key ON jobs (crawl, url, again);
    CREATE INDEX jobs_open ON jobs (crawl, round, lost >= 2, turn) WHERE state = 'open';
    CREATE INDEX jobs_leased ON jobs (crawl, worker) WHERE state = 'leased';
    CREATE TABLE page_values (
        crawl INTEGER NOT NULL,
        name TEXT NOT NULL,
        place INTEGER NOT NULL,
        data BLOB NOT NULL,
        UNIQUE (crawl, name, place)
    );
    CREATE TABLE workers (id TEXT PRIMARY KEY, record TEXT NOT NULL, live_until REAL NOT NULL);
    CREATE TABLE hosts (host TEXT PRIMARY KEY, version TEXT NOT NULL, record TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE cache (
        n INTEGER PRIMARY KEY,
        key BLOB NOT NULL UNIQUE,
        stored REAL NOT NULL,
        status INTEGER NOT NULL,
        headers TEXT NOT NULL,
        has_body INTEGER NOT NULL,
        body BLOB
    );
    CREATE TABLE cache_uses (page INTEGER NOT NULL, user TEXT NOT NULL, PRIMARY KEY (page, user)) WITHOUT ROWID;
    CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB NOT NULL);
    INSERT INTO notes VALUES ('salt', randomblob(16));
    """,
    """
    CREATE TABLE feeds (url TEXT PRIMARY KEY, record TEXT NOT NULL);
    CREATE TABLE entries (
        key TEXT PRIMARY KEY,
        feed TEXT NOT NULL,
        url TEXT NOT NULL,
        due REAL,
        version INTEGER NOT NULL DEFAULT 1,
        data BLOB NOT NULL
    );
    CREATE INDEX entries_by_link ON entries (feed, url);
    CREATE INDEX entries_due ON entries (due, feed) WHERE due IS NOT NULL;
    CREATE TABLE indexes (name TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE index_queue (name TEXT NOT NULL, key TEXT NOT NULL, PRIMARY KEY (name, key)) WITHOUT ROWID;
    """,
    # Crawls also have an owner, and cookies their attributes, which format 2's readers would miss.
    """
    CREATE TABLE subscriptions (url TEXT PRIMARY KEY, record TEXT NOT NULL);
    ALTER TABLE entries ADD COLUMN guid TEXT NOT NULL DEFAULT '';
    ALTER TABLE entries ADD COLUMN failed REAL;
    UPDATE entries SET guid = guid_in(data) WHERE feed != 'crawl';
    CREATE INDEX entries_by_guid ON entries (feed, guid) WHERE guid != '';
    CREATE INDEX entries_by_url ON entries (url);
    CREATE INDEX entries_failed ON entries (failed, feed) WHERE failed IS NOT NULL;
    """,
    # Crawls, outcomes and subscriptions also have fields that format 3's readers would miss.
    """
    ALTER TABLE entries ADD COLUMN published TEXT NOT NULL DEFAULT '';
    UPDATE entries SET url = address_of(url), guid = address_of(guid), published = date_in(data);
    CREATE INDEX entries_by_date ON entries (feed, published) WHERE published != '';
    """,
    """
    ALTER TABLE jobs ADD COLUMN request TEXT;
    ALTER TABLE crawls ADD COLUMN ended REAL;
    ALTER TABLE hosts RENAME COLUMN host TO key;
    CREATE TABLE records (key TEXT PRIMARY KEY, version TEXT NOT NULL, record TEXT NOT NULL);
    CREATE TABLE marks (
        key TEXT PRIMARY KEY,
        feed TEXT NOT NULL,
        story TEXT NOT NULL,
        time TEXT NOT NULL,
        added REAL NOT NULL,
        is_read INTEGER NOT NULL DEFAULT 0,
        is_starred INTEGER NOT NULL DEFAULT 0
    ) WITHOUT ROWID;
    INSERT INTO marks SELECT key, feed, story_in(data), time_in(data), 0, 0, 0 FROM entries WHERE feed != 'crawl';
    CREATE INDEX marks_by_time ON marks (time, key, feed, is_read, is_starred);
    CREATE INDEX marks_by_story ON marks (story, is_read);
    CREATE INDEX marks_unread ON marks (feed, is_read) WHERE is_read = 0;
    """,
)
# What the migrations call, since SQL can't read a packed value.
FUNCTIONS = (address_of, date_in, guid_in, story_in, time_in)
