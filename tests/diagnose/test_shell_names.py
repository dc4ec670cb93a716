import random
import subprocess

import pytest

from condortop.core.diagnose.command import for_each_name
from condortop.core.diagnose.shell_names import shell_names


def test_hundreds_of_nodes_are_a_range_and_a_few_are_a_list():
    names = [f"ep{number:03}.site.test" for number in range(1, 301) if number != 7]
    assert for_each_name(names, "x") == "`for name in ep{{001..006},{008..300}}.site.test; do x; done`"
    assert shell_names(names[:3]) == " ".join(names[:3])


@pytest.mark.parametrize("seed", range(5))
def test_bash_expands_them_to_exactly_the_names(seed):
    chance = random.Random(seed)
    forms = "ep{}.t", "ep{:03}.t", "slot1_2@r7n{:02}", "a b{}$x", "a,{}", "none"
    names = {form.format(number) for form in forms for number in range(120) if chance.random() < 0.9}
    printed = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {shell_names(sorted(names))}"], text=True)
    assert sorted(printed.splitlines()) == sorted(names)
