"""The curator: what to forget, promote, offer and merge. It only plans; docs/upkeep.md describes it."""

AGENT = "minutebook/curator"
CURSOR = "curated"  # moved after each run, so that the log says when the last one was
