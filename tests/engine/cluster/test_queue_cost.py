from pymongo import MongoClient

from spidey_project.plan.jobs import Crawl, Job, Outcome, Result, State, place_of
from spidey_project.store import open_store


def test_claiming_and_the_done_test_examine_only_what_they_need(mongo_url):
    store = open_store(mongo_url)
    store.crawls.create(Crawl("c", {}, "s", 0.0))
    store.jobs.add("c", [Job(place_of(n), f"http://site.test/{n}", 0, 0, turn=n) for n in range(4000)])
    store.jobs.commit([Result(lease, Outcome(State.FETCHED), {}) for lease in store.jobs.claim("c", 0, "w", 2000, 30)])
    with MongoClient(mongo_url) as client:
        db = client.get_database()
        db.command("profile", 2)
        store.jobs.claim("c", 0, "w", 10, 30)
        store.jobs.backlog("c", 0)
        store.jobs.renew("w", 30)
        store.jobs.reopen_expired("c")
        operations = list(db.system.profile.find({"planSummary": {"$exists": True}, "ns": f"{db.name}.jobs"}))
    store.close()
    assert len(operations) >= 7
    assert max(max(each["keysExamined"], each["docsExamined"]) for each in operations) <= 25
