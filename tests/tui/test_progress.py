from dataclasses import replace

from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views import first_tally
from condortop.core.views.choice import scope_of
from condortop.core.views.progress import Progress
from tests.support.logs import snapshot_of, write
from tests.support.runs import sweep
from tests.tui.driver import Stage, showing


async def test_the_bar_moves_between_snapshots_and_goes_with_the_answer(tmp_path):
    write(tmp_path, sweep(4, {1: 3}).files)
    whole = snapshot_of(open_sources([str(tmp_path)], Ssh()), "7", None)
    stage = Stage(replace(whole, ready=False, jobs=[], first_tally="Of the first 2 runs to exit, 2 succeeded."))
    async with showing(stage, job="7", ready=False) as ui:
        await ui.until("Of the first 2 runs to exit, 2 succeeded.")
        for done in 5, 15:
            stage.progress = Progress("reading SchedLog of ap1", done, 20)
            await ui.until(f"{'█' * done}{'░' * (20 - done)} reading SchedLog of ap1")
        stage.publish(ready=True, jobs=whole.jobs)
        await ui.until("3 succeeded, 1 failed")
        assert "░" not in ui.text and "Of the first" not in ui.text


def test_the_first_tally_counts_the_clusters_own_runs(tmp_path, monkeypatch):
    monkeypatch.setattr(first_tally, "LARGE_LOG", 0)
    logs = sweep(10, {1: 3, 4: 1})
    logs.run("17.0", 20_000, 20_010, code=1)
    write(tmp_path, logs.files)
    session, snapshots, doings = Session(open_sources([str(tmp_path)], Ssh()), Ssh(), follow=True), [], set()
    view = session.open(scope_of("7"), snapshots.append)
    take = view.take
    view.take = lambda *arguments: doings.add(view.progress().doing) or take(*arguments)
    session.run(lambda: bool(snapshots) and snapshots[-1].ready)
    session.close()
    assert snapshots[-1].first_tally == "Of the first 10 runs to exit, 8 succeeded, 2 failed."
    assert snapshots[-1].tally.counts == {"succeeded": 8, "failed": 2}
    assert "reading ShadowLog of ap1" in doings
