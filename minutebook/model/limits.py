"""Every bound that a user can meet, with its reason. tests/sdk/test_limits.py checks how they relate."""

KIB = 1024
DAY = 86_400.0

# Sizes, in bytes of UTF-8.
TEXT_BYTES = 640 * KIB  # a decision record of 200,000 characters fits, at the three bytes each of Chinese
WHY_BYTES = 64 * KIB
QUERY_BYTES = 64 * KIB  # a whole prompt can be a query
LABEL_BYTES = 1 * KIB  # a topic, value, path, tag, source or idempotency key
NAME_BYTES = 200  # a book, agent or subscription; names travel in URLs and headers
BATCH_BYTES = 960 * KIB  # one append, and so one command; a NATS message is 1 MiB with its headers
REQUEST_BYTES = 4096 * KIB  # an HTTP body; JSON escapes can make text six times longer
URL_BYTES = 32 * KIB  # the topics of a subscription travel in its URL; HTTP parsers stop at 64 KiB
PAGE_BYTES = 2048 * KIB  # a page of results ends once it holds this much text

# Counts.
FORBID_PATTERNS = 20  # of one entry; each is tried on every added line of an edit
TASK_LABEL = 80  # characters of the label by which teammates know an agent's task
LIST_ITEMS = 200  # paths, tags or dependencies of one entry
TOPIC_ENTRIES = 1000  # live entries on one topic; each write on it is compared with all of them
CONFLICT_SIDES = 300  # opposing pairs grow with the square of this, and must fit in one append
OPPONENTS_LISTED = 20  # ids in `Entry.opposes`
BATCH_COMMANDS = 250  # commands in one append or request; bounds how long the rules hold the event loop
PAGE_ITEMS = 500
RECALL_ENTRIES = 200
MATCHES = 1000  # of a search on the review page, after its filters
RELATED_ENTRIES = 5  # in a receipt
SUSPICIONS_RAISED = 2  # by the check of one entry; a third is nearly always a false alarm
SUSPICIONS_ASKED = 3  # in one update; the rest come in the next
CHECKS_BEHIND = 20  # more unchecked entries than this take over a few seconds, so checking is called behind
LLM_NEIGHBOURS = 8  # that the second judge reads beside an entry
LLM_FRESH_ENTRIES = 100  # agents' latest, which it reads first; the rest of a bulk load is backlog
LLM_DAILY_TOKENS = 500_000  # for each book, by default: some hundreds of entries
LINEAGE_ENTRIES = 200  # in each list of `why`
RECALL_BOOKS = 10  # in `also`
LINKS = 2000  # in one walk of the graph
NEWS_TOKENS = 1000  # what one update adds to an agent's context, unless it is a brief
CORRECTION_TOKENS = 850  # more, for corrections that would not fit. The sum must fit a hook's 10,000 characters
CHECKPOINT_BYTES = 3000  # so that it fits in a brief
BRIEF_TOKENS = 2000  # the default budget of a brief
PINNED = 20  # live shared entries that are pinned, so that all of them fit in half of a brief
REPLAYED_EVENTS = 20_000  # a node that is further behind than this copies another's files, in place of replaying
OPEN_BOOKS = 50  # on a node; each takes about ten file descriptors, and 1,024 is a common limit

# For each token, other than a node's own.
RATE = 100  # requests a second; twice as many may come at once
ITEMS_A_REQUEST = 25  # a batch counts as one more request for every so many items
CALLS = 24  # under way at once, which leaves other tokens some of the node's 40 threads
MCP_CALLS = 16  # under way at once, of the 32 threads that run tools
STREAMS = 64  # subscriptions

# For each address.
FAILED_SIGN_INS = 5  # a second
FAILED_SIGN_INS_AT_ONCE = 30

# Times, in seconds.
DEFAULT_WAIT = 2.0  # for the contradiction check of a write
RECALL_WITHIN = 0.2  # the default time budgets
BRIEF_WITHIN = 1.0
RERANK_WITHIN = 10.0  # long enough for the reranker to load
CHECK_WAIT = 15.0  # for `check`, whose caller wants the answer even if the models have to load first
LONGEST_WAIT = 300.0
CALL_TIMEOUT = 20.0  # a client's retries; outlasts the election of a NATS leader (4 to 7 s)
FIRST_CONTACT_TIMEOUT = 5.0  # a URL that has never answered is more likely wrong than restarting
LOG_TIMEOUT = 8.0  # a node's own retries against NATS, short enough for the client to try twice
START_TIMEOUT = 60.0  # for the local node to start on a busy machine
HOOK_DEADLINE = 1.25  # leaves Python time to start on a busy machine, within 2 s in all
REVIEW_DEADLINE = 10.0  # for a hook that has the detector read a plan or a final report
IDLE_WATCH = 3600.0  # for which an idle agent can be woken by a correction; the local node stays up meanwhile
ACTS_GATHER = 60.0  # edits are gathered for so long into one event, and a crash loses at most these
AT_WORK = 1800.0  # after an edit, for which its agent counts as at work on the file
HEARTBEAT = 5.0  # between signs of life on a quiet subscription
CATCH_UP_WAIT = 3.0  # for a book's views, before a node says that it is catching up and the client tries another
SILENCE = 1.0  # before a client with several nodes asks a silent one if it is ready; also that question's time-out
TOKENS_FRESH = 1.0  # how old a node's knowledge of the tokens may be
BOOK_IDLE = 300.0  # before an unused book is closed
RETRY_KEY_LASTS = 7 * DAY  # a key that a client made up; a laptop may sleep through a weekend between two tries
READING_LASTS = 7 * DAY  # an agent that is shown an entry again within this time adds nothing to the log
IDLE_EXIT = 1800.0  # before an unused local node stops
