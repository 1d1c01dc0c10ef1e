"""What both agents research, and the queries that the stand-in model gives either of them."""

QUESTION = "How do asyncio, threading and multiprocessing differ in Python?"
REPORT_CHARACTERS = 8000

# Each a sub-question, and a query for it.
TOPICS = (
    (
        "How does asyncio schedule coroutines on its event loop?",
        "asyncio event loop coroutines tasks",
    ),
    (
        "How does the global interpreter lock limit threads?",
        "threading global interpreter lock GIL",
    ),
    (
        "How do processes start, and run work in parallel?",
        "multiprocessing process pool spawn fork",
    ),
    (
        "How does each share data and synchronize access?",
        "queue synchronization primitives semaphore",
    ),
    ("How are blocking calls handed to an executor?", "concurrent futures executor blocking calls"),
    ("How do exceptions and cancellation propagate?", "exception groups cancellation timeout"),
    (
        "How does each handle sockets and network traffic?",
        "socket server selectors non-blocking I/O",
    ),
    ("How are signals and subprocesses handled?", "signal handlers subprocess child main thread"),
)
FURTHER_QUERIES = (
    "multiprocessing shared memory pickle between processes",
    "asyncio context variables thread-local state",
    "logging from multiple threads and processes",
    "threads CPU-bound performance multiple cores",
    "daemon threads shutdown join",
    "async await coroutine awaitable",
    "asyncio thread safety call_soon_threadsafe",
    "deadlock lock threads debugging",
    "asyncio platform support Windows child watcher",
    "asyncio streams transports protocols",
    "thread pool process pool workers",
    "asyncio queues producer consumer",
)
QUERIES = (*(query for _, query in TOPICS), *FURTHER_QUERIES)
