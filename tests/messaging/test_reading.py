"""What is read from a sentence: roles, senses, priorities, negation, topic and vague words."""

import random

import pytest

from kg.domains.messaging.segments import LONGEST_SENTENCE, segments


def only(analysis, lemma):
    (predicate,) = [predicate for predicate in analysis.predicates if predicate.lemma == lemma]
    return predicate


@pytest.mark.parametrize(
    ("text", "lemma", "roles", "missing"),
    [
        ("As a manager, I want to share my calendar with my team.", "share", ("I", "my calendar", "my team"), ""),
        ("The system shall encrypt and send all messages.", "send", ("The system", "all messages", None), "2"),
        ("Messages shall be sent to the owner by the server.", "send", ("the server", "Messages", "the owner"), ""),
        ("E-mails must be forwarded.", "forward", (None, "E-mails", None), "02"),
        ("Users shall be sent a confirmation.", "send", (None, "a confirmation", "Users"), "0"),
        ("I wnat to sned emials.", "send", ("I", "emials", None), "2"),
        ("i want to zip files and email them to my boss", "email", ("i", "them", "my boss"), ""),
        ("I need to text my customers.", "text", ("I", None, "my customers"), ""),
        ("Send the customer a reminder.", "send", (None, "a reminder", "the customer"), ""),
        ("Ability for the user to send, receive, and delete e-mail.", "delete", ("the user", "e-mail", None), ""),
        ("Ability for the agency admin to share lists.", "share", ("the agency admin", "lists", None), "2"),
        ("Users must send and reply to messages.", "send", ("Users", "messages", None), "2"),
        ("Users can reply to, forward and delete messages.", "reply", ("Users", "messages", None), ""),
        ("Files shall be zipped, encrypted and sent.", "encrypt", (None, "Files", None), ""),
        ("Users can delete, or flag for review, old e-mails.", "delete", ("Users", "old e-mails", None), ""),
        ("I want to invite guests to join.", "invite", ("I", "guests", "to join"), ""),
        ("Ability to reply.", "reply", (None, None, None), "01"),
        ("The system shall give users the ability to share files.", "share", ("users", "files", None), "2"),
        ("The system shall allow users to forward faxes.", "forward", ("users", "faxes", None), "2"),
        ("It shall be possible for admins to delete accounts.", "delete", ("admins", "accounts", None), ""),
        ("It must be possible to delete accounts.", "delete", (None, "accounts", None), "0"),
        ("I want an app that sends SMS messages.", "send", ("an app", "SMS messages", None), "2"),
        ("I want to send e-mails to save time.", "send", ("I", "e-mails", None), "2"),
        ("I want to send a link to the page.", "send", ("I", "a link", None), "2"),
        ("I want to send a link to my friends.", "send", ("I", "a link", "my friends"), ""),
        ("Sending faxes must be possible.", "send", (None, "faxes", None), "02"),
        ("THE SYSTEM SHALL SEND ALERTS TO USERS.", "send", ("THE SYSTEM", "ALERTS", "USERS"), ""),
        ("Users can send e-\nmails to\r\nall customers.", "send", ("Users", "e- mails", "all customers"), ""),
        ("The app shall notify the user.", "notify", ("The app", "the user", None), "2"),
        ("The app shall notify the user when a fax arrives.", "notify", ("The app", "the user", None), ""),
        ("I want the report mailed to me.", "mail", (None, "the report", "me"), ""),
        ("I want to be sent a reminder.", "send", (None, "a reminder", "I"), ""),
        ("The app must support the sending of faxes.", "send", ("The app", "faxes", None), "2"),
        ("The app shall remind me to reply.", "remind", ("The app", "to reply", "me"), ""),
        ("The app shall delete spam and notify the user.", "notify", ("The app", "the user", None), ""),
        ("In case of an outage, the app shall notify all users.", "notify", ("the app", "all users", None), ""),
        ("The system shall respond within 2 seconds.", "respond", ("The system", None, None), ""),
        ("The app shall send reports back.", "send", ("The app", "reports", None), ""),
        ("The app shall mail errors to support.", "mail", ("The app", "errors", "support"), ""),
        ("Users can delete what they posted.", "delete", ("Users", "what", None), ""),
        ("The user selects a contact and sends a fax.", "send", ("The user", "a fax", None), "2"),
        ("My assistant should be able to answer on my behalf.", "answer", ("My assistant", None, None), "1"),
        ("Drafts are to be shared.", "share", (None, "Drafts", None), "02"),
        ("| R1 | The app shall send alerts | High |", "send", ("The app", "alerts", None), "2"),
        ('R3,"The app shall forward faxes",High', "forward", ("The app", "faxes", None), "2"),
        ("The app shall:\n- archive messages\n- forward faxes", "forward", ("The app", "faxes", None), "2"),
    ],
)
def test_roles_and_gaps(analyse, text, lemma, roles, missing):
    predicate = only(analyse(text), lemma)
    assert predicate.roles == {f"ARG{number}": words for number, words in enumerate(roles) if words}
    assert [gap.role for gap in predicate.missing] == [f"ARG{number}" for number in missing]


@pytest.mark.parametrize(
    ("text", "sense"),
    [
        ("I want to send e-mails.", "send.01.email"),
        ("I want to send a fax with large attachments.", "send.01.fax"),
        ("I want to send the e-mail by fax.", "send.01.fax"),
        ("I want to send text messages.", "send.01.sms"),
        ("I want to send chat messages.", "send.01.chat"),
        ("I want to scan a fax and send it.", "send.01.fax"),
        ("I want to send reports.", "send.01"),
        ("I want to send e-mails and faxes.", "send.01"),
    ],
)
def test_sense_follows_context(analyse, text, sense):
    assert only(analyse(text), "send").sense.name == sense


@pytest.mark.parametrize(
    ("opening", "priority"),
    [
        *(("Users shall", "must"), ("I need to", "must"), ("Users must be able to", "must"), ("I want to", "should")),
        *(("Users should", "should"), ("Users may", "could"), ("I would like to", "could")),
    ],
)
def test_priority_follows_the_modal(analyse, opening, priority):
    assert only(analyse(f"{opening} delete messages."), "delete").priority == priority


def test_each_modal_has_its_own_priority(analyse):
    analysis = analyse("The app must encrypt messages and may compress attachments.")
    assert [predicate.priority for predicate in analysis.predicates] == ["must", "could"]


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("The system shall not send faxes.", True),
        ("I don't want to send faxes.", True),
        ("No user may send faxes.", True),
        ("Guests must never print or send faxes.", True),
        ("The app shall prevent guests from sending faxes.", True),
        ("The app shall not prevent guests from sending faxes.", False),
        ("I want to not only print but also send faxes.", False),
    ],
)
def test_a_prohibition_has_no_gap(analyse, text, negated):
    predicate = only(analyse(text), "send")
    assert (predicate.negated, bool(predicate.missing)) == (negated, not negated)


@pytest.mark.parametrize(
    "text",
    [
        "The app shall beep when I send a fax.",
        "As a user, I want a scanner, so that I can send faxes.",
        "As a user, I want a scanner. So that I can send faxes.",
        "As a user\nI want a scanner\nSo that I can send faxes",
        "The app shall list the faxes that I have sent.",
        "My aunt sent a cake last week.",
    ],
)
def test_conditions_reasons_and_stories_ask_for_nothing(analyse, text):
    predicate = only(analyse(text), "send")
    assert not predicate.demanded
    assert not predicate.missing


def test_off_topic_sentences_are_set_aside(analyse):
    analysis = analyse("Hello there! The weather was lovely. I want to send e-mails. I will visit my family. Thanks.")
    assert [statement.text for statement in analysis.requirements] == ["I want to send e-mails."]
    assert len(analysis.off_topic) == 4


def test_verbs_outside_the_ontology_give_actions_and_objects(analyse):
    analysis = analyse("As a site owner, I want to add videos and photos, so that I can view them later.")
    pairs = [(predicate.lemma, thing.text) for predicate in analysis.predicates for thing in predicate.objects]
    assert pairs == [("add", "videos"), ("add", "photos"), ("view", "videos"), ("view", "photos")]
    assert analysis.requirements[0].persona == "a site owner"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I want to attach small files.", [("small", "0 to 1 MB")]),
        ("The attachments can be very large.", [("very large", "25 to 150 MB")]),
        ("I want to send larg atachments.", [("larg", "10 to 25 MB")]),
        ("Users need a large mailbox.", [("large", "15 to 100 GB")]),
        (
            "I want to send e-mails to many recipients quickly.",
            [("many", "50 to 500 recipients"), ("quickly", "0 to 60 s")],
        ),
        ("The app shall have large buttons.", [("large", None)]),
        ("The app shall archive mail regularly.", [("regularly", None)]),
        ("I want to send large attachments (up to 50 MB).", []),
        ("The app shall delete mail older than 30 days.", []),
        ("The app shall show how many faxes are waiting.", []),
    ],
)
def test_vague_quantities(analyse, text, expected):
    analysis = analyse(text)
    assert [(vague.text, vague.interval) for vague in analysis.vague] == expected
    assert [problem.text for problem in analysis.problems] == [words for words, interval in expected if not interval]


@pytest.mark.parametrize(
    "text", ["Ability for the admin to add signatures to e-mail.", "I want to move on.", "Send button should be grey."]
)
def test_words_that_only_look_like_predicates(analyse, text):
    assert not [predicate for predicate in analyse(text).predicates if predicate.sense]


def test_real_words_are_not_corrected(analyse):
    analysis = analyse("As a smith, I want to sand and shave planks, so that I can resent nothing.")
    assert not [predicate for predicate in analysis.predicates if predicate.sense]


@pytest.mark.parametrize("mark", ["", "- ", "* ", "3. ", "2.14 ", "REQ-7: ", "R1 ", "[FR-02] ", "a) ", "#G03# "])
@pytest.mark.parametrize("stop", ["", "."])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
def test_lists_as_people_type_them(mark, stop, newline):
    wanted = [f"I want to send the monthly reports of all our branches as e-mails{stop}", f"Users can zip files{stop}"]
    text = newline.join(mark + line for line in wanted)
    assert [(part.span.of(text), part.line) for part in segments(text)] == [
        (wanted[0], 1),
        (wanted[1], 1 + newline.count("\n")),
    ]


def test_a_run_without_stops_is_cut_and_nothing_is_lost():
    text = "send and zip " * 1000 + "x" * 5000
    pieces = [part.span.of(text) for part in segments(text)]
    assert "".join(pieces) == text
    assert max(map(len, pieces)) <= LONGEST_SENTENCE


def test_generated_requirements_lack_exactly_what_was_left_out(analyse):
    rng = random.Random(0)
    frames = [("send", "to"), ("forward", "to"), ("share", "with"), ("deliver", "to")]
    openings = ["I want to", "The system shall", "As a clerk, I need to", "Users should be able to", "We must"]
    lines, expected = [], []
    for _ in range(120):
        verb, preposition = rng.choice(frames)
        thing = rng.choice(["", "e-mails", "a report", "the encrypted files", "photos and videos"])
        whom = rng.choice(["", "my team", "all customers", "the administrator"])
        lines.append(
            " ".join(filter(None, [rng.choice(openings), verb, thing, whom and f"{preposition} {whom}"])) + "."
        )
        expected.append([(verb, role) for role, words in (("ARG1", thing), ("ARG2", whom)) if not words])
    found = [[(p.lemma, gap.role) for p, gap in statement.gaps] for statement in analyse("\n".join(lines)).statements]
    assert dict(zip(lines, found, strict=True)) == dict(zip(lines, expected, strict=True))


def test_short_jumbles_are_read_without_error(analyse):
    rng = random.Random(5)
    words = "I want to send sent sending , and or zip ( ) files that is be attached not shall for it a find able As"
    lines = [" ".join(rng.choices(words.split(), k=rng.randint(1, 14))) + " ." for _ in range(600)]
    assert len(analyse("\n\n".join(lines)).statements) == len(lines)


def test_offsets_are_true_in_any_jumble_of_words(analyse):
    rng = random.Random(1)
    words = (
        "I want to send , and or share zip ( ) e-mail large files with by that is attached not shall : - é 📎 for \n"
    )
    text = " ".join(rng.choices([*words.split(" "), ".", "Ability", "sent", "all", "a", "them", "As"], k=4000))
    analysis = analyse(text)
    arguments = [argument for predicate in analysis.predicates for argument in predicate.arguments.values()]
    assert len(arguments) > 100
    assert all(argument.text == " ".join(text[argument.start : argument.end].split()) != "" for argument in arguments)
    assert all(vague.text == text[vague.start : vague.end] for vague in analysis.vague)
