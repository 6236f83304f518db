"""What the lines of sshd, sudo, su and the account tools become."""

import json
from zoneinfo import ZoneInfo

import pytest

from tests.support.logs import syslog

PEER = "from 192.0.2.7 port 4022"
FAILED = f"Failed password for ada {PEER} ssh2"
PAM_ERROR = "error: PAM: Authentication failure for ada from 192.0.2.7"
FAILED_PAM = f"Failed keyboard-interactive/pam for ada {PEER} ssh2"
CLOSED = "Connection closed by authenticating user ada 192.0.2.7 port 4022 [preauth]"
GIVES_UP = f"error: maximum authentication attempts exceeded for ada {PEER} ssh2 [preauth]"
SUDO = "sudo: ada : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/id"


@pytest.mark.parametrize(
    ("messages", "counted"),
    [
        ([CLOSED], [0]),
        ([FAILED, FAILED, GIVES_UP, CLOSED], [0, 1]),
        ([f"Failed publickey for ada {PEER} ssh2: RSA SHA256:x"] * 2 + [CLOSED], [2]),
        ([GIVES_UP, "Disconnecting authenticating user ada 192.0.2.7 port 4022: Too many failures [preauth]"], [0]),
        (["Invalid user ada from 192.0.2.7", "Connection closed by 192.0.2.7 port 4022 [preauth]"], [1]),
        (["Invalid user ada from 192.0.2.7", "Received disconnect from 192.0.2.7: 11: Bye [preauth]"], [1]),
        ([f"Invalid user ada {PEER}", "fatal: Timeout before authentication for 192.0.2.7 port 4022"], [1]),
        (["ssh_dispatch_run_fatal: Connection from invalid user ada 192.0.2.7 port 4022: Broken pipe [preauth]"], [0]),
        (["Disconnecting invalid user ada 192.0.2.7 port 4022: Change of username: (a 10.0.0.1 port 1: x)"], [0]),
        ([PAM_ERROR, CLOSED], [0]),
        ([PAM_ERROR, PAM_ERROR, FAILED_PAM, PAM_ERROR, FAILED_PAM, GIVES_UP, CLOSED], [0, 2, 4]),
        ([FAILED, CLOSED.replace("4022", "4023")], [0, 1]),
        ([f"Invalid user ada {PEER}"], []),
        (["Connection closed by 192.0.2.7 port 4022 [preauth]", "Disconnected from user ada 192.0.2.7 port 4022"], []),
    ],
)
def test_each_failure_counts_once_however_connections_interleave(read, messages, counted):
    reading = read(syslog(*(f"sshd[{pid}]: {message}" for message in messages for pid in (1, 2))))
    found = [(event["details"]["pid"], event["description"]) for event in reading.events]
    assert found == [(pid, messages[index]) for index in counted for pid in (1, 2)]
    assert all(event["actor"] == {"id": "ada", "ipAddress": "192.0.2.7"} for event in reading.events)
    assert (set(reading.each("outcome")) - {"failure"}, reading.rejections) == (set(), [])
    assert reading.tally.skipped == 2 * (len(messages) - len(counted))


def test_without_process_ids_connections_are_told_by_their_ports(read):
    log = syslog(*(f"sshd: {text.replace('4022', port)}" for text in (FAILED, CLOSED) for port in ("1", "2")))
    assert [details["port"] for details in read(log).each("details")] == [1, 2]


def test_a_wrong_key_before_the_right_one_is_no_failure(read):
    messages = f"Failed publickey for ada {PEER} ssh2: RSA x", f"Accepted publickey for ada {PEER} ssh2: RSA y"
    log = syslog(*(f"sshd[1]: {text}" for text in (*messages, "Disconnected from 192.0.2.7 port 4022 [preauth]")))
    assert read(log).each("outcome") == ["success"]


def test_an_exit_line_is_no_second_command_and_no_way_to_hide_one(read):
    reading = read(syslog(SUDO, f"{SUDO} ; EXIT=1", SUDO, f"{SUDO} ; SIGNAL=HUP ; EXIT=0", f"{SUDO} -u ; EXIT=0"))
    assert reading.each("description") == ["/bin/id", "/bin/id", "/bin/id -u ; EXIT=0"]


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("sudo: ada :  PWD=/ ; USER=root ; COMMAND=/bin/id", "sudo success ada web-1"),
        ("su[1]: (to root) ada on pts/0", "su success ada web-1"),
        ("su: FAILED SU (to root) ada on none", "su failure ada web-1"),
        ("su[1]: Successful su for root by ada", "su success ada web-1"),
        ("su[1]: + /dev/pts/0 ada:root", None),
        ("auth.notice su: - /dev/pts/0 ada:root", "su failure ada web-1"),
        ("useradd[1]: new user: name=bob, UID=0, GID=0, home=/root, shell=/bin/sh", "user.create success - bob"),
        ("useradd[1]: failed adding user 'bob', exit code: 9", "user.create failure - bob"),
        ("userdel[1]: delete user 'bob'", "user.delete success - bob"),
        ("userdel[1]: delete 'bob' from group 'ops'", "group.remove_member success - bob"),
        ("usermod[1]: add 'bob' to shadow group 'ops'", None),
        ("usermod[1]: change user 'bob' UID from '1001' to '0'", "user.update success - bob"),
        ("usermod[1]: change user 'bob' password", "password.change success - bob"),
        ("usermod[1]: unlock user 'bob' password", "user.unlock success - bob"),
        ("gpasswd[1]: user bob added by ada to group ops", "group.add_member success ada bob"),
        ("groupadd[1]: new group: name=ops, GID=1002", "group.create success - ops"),
        ("groupdel[1]: group 'ops' removed from /etc/group", None),
        ("groupdel[1]: group 'ops' removed", "group.delete success - ops"),
        ("passwd[1]: password for 'bob' changed by 'root'", "password.change success root bob"),
        ("sshd[1]: pam_unix(sshd:chauthtok): password changed for bob", "password.change success - bob"),
    ],
)
def test_switches_of_user_and_changes_to_accounts(read, message, expected):
    found = [
        f"{event['action']} {event['outcome']} {event.get('actor', {}).get('id', '-')} {event['resource']['id']}"
        for event in read(syslog(message)).events
    ]
    assert found == ([expected] if expected else [])


ENTRY = {"__REALTIME_TIMESTAMP": "1767605400000000", "_HOSTNAME": "web-1", "SYSLOG_IDENTIFIER": "sshd", "_PID": "71"}
CURSOR = f"s=0a;i=1;b=2;m=3;t={1767605400000000:x};x=4"
FIELDS = f"_HOSTNAME=web-1\nSYSLOG_IDENTIFIER=sshd\n_PID=71\nMESSAGE={FAILED}\n"


@pytest.mark.parametrize(
    "log",
    [
        f"<38>Jan  5 10:30:00 web-1 sshd[71]: {FAILED}",
        f"Jan  5 10:30:00 web-1 auth.info sshd[71]: {FAILED}",
        f"<38>1 2026-01-05T09:30:00Z web-1 sshd 71 - - \ufeff{FAILED}",
        f'130 <38>1 2026-01-05T09:30:00Z web-1 sshd 71 ID1 [a b="\\"] "][c] {FAILED}',
        f"-- Journal begins --\nMon 2026-01-05 10:30:00 CET web-1 sshd[71]: {FAILED}",
        f"Mon 2026-01-05 09:30:00 UTC web-1 ssh.service[71]: {FAILED}",
        f"1767605400.000000 web-1 sshd-session[71]: {FAILED}",
        json.dumps(ENTRY | {"MESSAGE": FAILED}),
        json.dumps(ENTRY | {"MESSAGE": list(FAILED.encode())}, indent=1),
        f"__CURSOR={CURSOR}\n__REALTIME_TIMESTAMP=1767605400000000\n{FIELDS}",
        f"Mon 2026-01-05 10:30:00.000000 CET [{CURSOR}]\n" + "".join(f"    {line}\n" for line in FIELDS.splitlines()),
    ],
    ids=range(11),
)
def test_every_layout_gives_the_same_event(read, log):
    [event] = read(log + "\n", year=2026, zone=ZoneInfo("Europe/Berlin")).events
    found = event["timestamp"], event["resource"]["id"], event["details"]["pid"], event["description"]
    assert found == ("2026-01-05T09:30:00.000000Z", "web-1", 71, FAILED)


def test_a_zones_abbreviation_is_not_guessed(read):
    assert "name that zone with --timezone" in read(f"Mon 2026-01-05 10:30:00 CST a sshd[1]: {FAILED}\n").rejections[0]


def test_a_log_that_is_cut_anywhere_gives_only_events_of_the_whole(read):
    log = syslog(f"sshd[1]: {FAILED}", SUDO, f"sshd[2]: Accepted publickey for ada {PEER} ssh2: RSA SHA256:x")
    whole = read(log).events
    for end in range(len(log)):
        events = read(log[:end]).events
        assert (events, len(events) >= log[:end].count("\n")) == (whole[: len(events)], True)
    assert "may be half written" in read(log[:-5]).said[0]


def test_the_summary_groups_what_was_skipped_and_a_file_without_events_says_why(read):
    assert read(syslog("cron[1]: x://a:zebra@b", "cron[2]: y", "sshd[3]: Server listening")).said == [
        "sample gives no event, since all of it is skipped: line of a program other than sshd, sudo, su and the "
        "account tools (2); sshd line that is no login attempt (1).",
        "Skipped 2: line of a program other than sshd, sudo, su and the account tools. "
        "For example sample, line 1: 2026-01-05T09:30:00Z web-1 cron[1]: x://a:[REDACTED]@b",
        "Skipped 1: sshd line that is no login attempt. "
        "For example sample, line 3: 2026-01-05T09:30:00Z web-1 sshd[3]: Server listening",
    ]
