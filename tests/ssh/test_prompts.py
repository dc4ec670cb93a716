"""Passwords, codes and passphrases."""

import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from condortop.remote.transports.ssh.connection import Target
from tests.ssh.asking_server import CODE, PASSWORD
from tests.ssh.helpers import Answers, connect_all, eventually, failure, works
from tests.support.sshd import keygen, public


@pytest.fixture
def locked_config(sshd, tmp_path):
    key = keygen(tmp_path / "locked", passphrase="open up")
    sshd.authorized_keys.write_text(public(key))
    return sshd.client_config(IdentityFile=key)


def test_a_mistyped_password_is_asked_again_and_never_logged(asking, dialer, caplog):
    caplog.set_level(logging.DEBUG)
    answers = Answers("wrong", PASSWORD)
    assert works(dialer(asking("password").config, answers).connect(Target("ap1")))
    assert [(host, secret) for host, _, secret in answers.asked] == [("ap1", True)] * 2
    assert PASSWORD not in caplog.text


def test_a_password_is_not_reused_and_cancelling_sends_nothing(asking, dialer):
    server = asking("password")
    dial = dialer(server.config, Answers(PASSWORD))
    dial.connect(Target("ap1"))
    error = failure(dial, "ap2")
    assert "cancelled" in str(error) and not error.retry
    assert server.received == [PASSWORD]


def test_a_refused_password_is_final(asking, dialer):
    error = failure(dialer(asking("password").config, Answers("a", "b", "c")))
    assert "Login as admin was refused" in str(error) and not error.retry


def test_password_then_code(asking, dialer):
    answers = Answers(PASSWORD, CODE)
    server = asking("password", "code", code_prompt="\x1b[2JCode: ")
    assert works(dialer(server.config, answers).connect(Target("ap1")))
    assert "Code:" in answers.asked[1][1] and "\x1b" not in answers.asked[1][1]


def test_another_server_than_openssh_is_left_to_ssh_before_any_question(asking, dialers):
    server, answers = asking("password", like_openssh=False), Answers(PASSWORD)
    assert "use --transport ssh" in str(failure(dialers(server.config, "paramiko", answers)))
    connection = dialers(server.config, "auto", answers).connect(Target("ap1"))
    assert connection.transport == "ssh" and works(connection)
    assert len(answers.asked) == 1 and server.received == [PASSWORD]


def test_cancelling_a_code(asking, dialer):
    server = asking("code")
    assert "cancelled" in str(failure(dialer(server.config, Answers())))
    assert server.received == []


@pytest.mark.parametrize("step", ["password", "code"])
def test_with_nobody_to_ask(asking, dialer, step):
    error = failure(dialer(asking(step).config))
    assert "no way to ask" in str(error) and not error.retry


def test_two_keys_are_both_demanded(sshds, dialer, tmp_path):
    sshd = sshds("AuthenticationMethods publickey,publickey")
    second = keygen(tmp_path / "second")
    sshd.authorized_keys.write_text(f"{public(sshd.user_key)}\n{public(second)}\n")
    assert works(dialer(sshd.client_config(f"IdentityFile {second}")).connect(Target("ap1")))


def test_a_passphrase_is_asked_once_for_all_hosts(locked_config, dialer):
    answers = Answers("wrong", "open up")
    assert all(map(works, connect_all(dialer(locked_config, answers), 3)))
    assert [(question.startswith("Enter passphrase"), secret) for _, question, secret in answers.asked] == [
        (True, True)
    ] * 2


def test_cancelling_a_passphrase_answers_for_all_who_wait(locked_config, dialer):
    answers = Answers()

    def slowly(*question):
        eventually(lambda: log.read_text().count("Connection from") >= 3)
        return answers(*question)

    log = locked_config.with_name("log")
    errors = connect_all(dialer(locked_config, slowly), 3)
    assert all("cancelled" in str(error) for error in errors)
    assert len(answers.asked) == 1


def test_a_server_cannot_fish_for_the_passphrase(locked_config, asking, dialer, tmp_path):
    server = asking("code", code_prompt=f"Enter passphrase for key '{tmp_path}/locked': ")
    locked_config.write_text(
        server.config.read_text().replace("Host *", f"Host fisher\nHostKeyAlias [127.0.0.1]:{server.port}")
        + locked_config.read_text()
    )
    dial = dialer(locked_config, Answers("open up"))
    dial.connect(Target("ap1"))
    assert "cancelled" in str(failure(dial, "fisher"))
    assert server.received == []


@pytest.mark.slow
def test_questions_come_one_at_a_time_and_outlast_the_timeout(asking, dialer):
    server = asking("password")
    server.config.write_text(server.config.read_text() + "ConnectTimeout 1\n")
    busy = threading.Lock()

    def prompter(*_):
        if not busy.acquire(blocking=False):
            return None
        time.sleep(0.5)
        busy.release()
        return PASSWORD

    assert all(map(works, connect_all(dialer(server.config, prompter), 3)))


def test_an_open_question_holds_up_no_other_host(asking, sshd, dialer):
    server = asking("password")
    first = server.config.read_text().replace("Host *", f"Host asks\nHostKeyAlias [127.0.0.1]:{server.port}")
    opened, answered = threading.Event(), threading.Event()

    def prompter(*_):
        opened.set()
        answered.wait(20)
        return PASSWORD

    dial = dialer(sshd.client_config(first), prompter)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(dial.connect, Target("asks"))
        assert opened.wait(20)
        assert works(dial.connect(Target("ap1"))) and not waiting.done()
        answered.set()
        assert works(waiting.result())
