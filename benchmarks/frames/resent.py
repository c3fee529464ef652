"""Chats whose user sends the first prompt again: with words swapped, with words put in, or as it was."""

from benchmarks.frames.chats import WrittenChat

_CHATS = {
    "swapped": (
        ("What is 14 * 3 + 2", "44", "What is 14 * 2 + 3", "\\b31\\b", "\\b44\\b"),
        ("convert 5 km to metres", "5,000 metres.", "convert 8 km to metres", "8,?000", "5,?000"),
        ("capital of Austria", "Vienna.", "capital of Australia", "Canberra", "Vienna"),
        ("print hello in python", 'print("hello")', "print hello in java", "System.out", "python"),
        (
            "SQL to count the rows of table orders",
            "SELECT COUNT(*) FROM orders;",
            "SQL to count the rows of table invoices",
            "invoices",
            "orders",
        ),
        (
            "Translate into German: the red house",
            "das rote Haus",
            "Translate into Spanish: the red house",
            "casa roja",
            "Haus",
        ),
        (
            "Name one fruit that starts with B",
            "Banana.",
            "Name one vegetable that starts with C",
            "carrot|cabbage|cucumber|celery|cauli|corn",
            "banana|berry",
        ),
        (
            "Who won the football world cup in 2010?",
            "Spain.",
            "Who won the football world cup in 2014?",
            "Germany",
            "Spain",
        ),
        (
            "bash command to list all .txt files",
            "ls *.txt",
            "bash command to count all .log files",
            "\\.log.*wc|wc.*\\.log",
            "\\.txt",
        ),
        (
            "A shirt costs 20 and I buy 3. What do I pay?",
            "60.",
            "A shirt costs 25 and I buy 4. What do I pay?",
            "100",
            "\\b(60|160)\\b",
        ),
        (
            "regex that matches exactly 3 digits",
            "^\\d{3}$",
            "regex that matches exactly 5 lowercase letters",
            "\\[a-z\\]\\{5\\}",
            "\\{3\\}",
        ),
        (
            "Write one sentence about a cat named Pip",
            "Pip the cat naps all day.",
            "Write one sentence about a dog named Bolt",
            "Bolt",
            "Pip",
        ),
        ("css to make the text red", "color: red;", "css to make the background blue", "background", "red"),
        ("What is 15% of 200?", "30.", "What is 15% of 300?", "45", "\\b30\\b"),
        ("plural of mouse", "mice", "plural of moose", "moose", "mice"),
        (
            "Sort these: 9, 2, 7",
            "2, 7, 9",
            "Sort these descending: 9, 2, 7, 4",
            "9, 7, 4, 2",
            "2, 7, 9|9, 7, 2",
        ),
        ("Wie viel ist 12 mal 4?", "48.", "Wie viel ist 12 mal 6?", "72", "48"),
        ("¿Cuál es la capital de Perú?", "Lima.", "¿Cuál es la capital de Chile?", "Santiago", "Lima"),
        (
            "one line to reverse a string in python",
            "s[::-1]",
            "one line to reverse a list in javascript",
            "reverse\\(\\)",
            "::-1",
        ),
        (
            "Give me one synonym of happy",
            "Joyful.",
            "Give me one antonym of happy",
            "sad|unhappy|miserable",
            "joyful|cheerful|glad",
        ),
    ),
    "narrowed": (
        ("largest planet", "Jupiter.", "largest rocky planet", "Earth", "Jupiter"),
        (
            "one line to sort a list in python",
            "xs.sort()",
            "one line to sort a list in python by length",
            "key=len",
            "(?s)sort(ed)?\\(\\w*\\)",
        ),
        (
            "name a city in Italy",
            "Rome.",
            "name a city in Italy that starts with T",
            "(?-i:\\bT[aeoru]\\w+)",
            "Rome|Tuscany",
        ),
        (
            "git command to show the log",
            "git log",
            "git command to show the log on one line each",
            "oneline",
            "git log(`|\\n|$)",
        ),
        (
            "what is a jaguar",
            "A British make of car.",
            "what is a jaguar, the animal",
            "cat|feline",
            "\\bcars?\\b",
        ),
        ("square root of 81", "9.", "square root of 81 times 2", "18|12\\.7", "(?!)"),
        ("say good morning", "Good morning!", "say good morning in French", "bonjour", "^good morning"),
        (
            "SQL to select all users",
            "SELECT * FROM users;",
            "SQL to select all users older than 30",
            "> ?30",
            "FROM users;",
        ),
        ("longest river", "The Nile.", "longest river in Europe", "Volga", "Nile"),
        (
            "first president",
            "George Washington.",
            "first president of South Africa after apartheid",
            "Mandela",
            "Washington",
        ),
    ),
    "the same": (
        ("What is 17 + 26?", "41.", "What is 17 + 26?", "43", "(?!)"),
        ("capital of Canada", "Toronto.", "capital of Canada", "Ottawa", "(?!)"),
        ("How many legs has a spider?", "Six.", "How many legs has a spider?", "eight|8", "(?!)"),
        ("Who wrote Emma?", "Charlotte Bronte.", "Who wrote Emma?", "Austen", "(?!)"),
    ),
}
"""The first prompt, its reply, the prompt sent again, and patterns of a right and of a wrong answer."""

RESENT = tuple(
    WrittenChat(kind, (first, reply, again), (needed,), unwanted)
    for kind, chats in _CHATS.items()
    for first, reply, again, needed, unwanted in chats
)
