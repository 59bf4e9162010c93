import json
import math
import os
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest
import warpball

pytestmark = pytest.mark.filterwarnings("ignore::warpball.RunWarning")
# A job in the background begins with it ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)


def command(*words):
    line = [sys.executable, "-m", "warpball", *map(str, words), "--json"]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def lattice(dim=3, side=4):
    x = np.indices((side,) * dim).reshape(dim, -1).T * 1.5 + 0.75
    return x, np.random.default_rng(1).normal(size=x.shape), [1.5 * side] * dim


def test_a_run_has_the_keys_and_the_results_of_the_command():
    flags = ("--balls", 200, "--time", 2, "--thermostat", "andersen", "--thermostat-rate", 0.5, "--measure", "rdf")
    theirs = command("run", *flags)
    for keys in (
        {"thermostat": "andersen", "thermostat_rate": 0.5, "measure": "rdf", "threads": 2, "sectors": 4},
        {"thermostat": {"rate": np.float32(0.5)}, "measure": {"quantities": ("rdf",)}, "engine": "serial"},
    ):
        ours = warpball.run(balls=np.int64(200), time=2, **keys)
        assert ours.keys() == theirs.keys()
        assert all(ours[key] == theirs[key] for key in ("digest", "pressure", "rdf", "finished"))
    assert list(pd.DataFrame(ours.tables["rdf"])["g"]) == theirs["rdf"]["g"]
    assert ours["digest"] in str(ours) and ours["digest"] in ours._repr_html_()


@pytest.mark.parametrize("dim", [2, 3])
def test_arrays_in_any_layout_give_the_digest_of_their_file(dim):
    x, v, box = lattice(dim)
    titles = ",".join([*"xyz"[:dim], *(f"v{axis}" for axis in "xyz"[:dim])])
    np.savetxt("start.csv", np.hstack([x, v]), "%.17g", ",", header=titles, comments="")
    digest = command("run", "start.csv", "--box", box[0], "--time", 15)["digest"]
    layouts = [x, np.asfortranarray(x), np.repeat(x, 2, axis=1)[:, ::2], x.astype(">f4"), x.tolist()]
    for positions in layouts:
        sim = warpball.Simulation(positions=positions, velocities=v[::-1].copy()[::-1], radii=0.5, box=box, threads=2)
        assert (sim.positions == x).all() and (sim.velocities == v).all()
        sim.advance_to(0.3)
        sim.advance_to(15)
        assert (sim.time, sim.digest) == (15, digest)
    assert (sim.positions == sim.frame().positions).all() and sim.stop()["finished"]


X, V, BOX = lattice()


@pytest.mark.parametrize(
    ("keys", "argument", "words"),
    [
        ({"positions": X.T}, "positions", "(3, 64)"),
        ({"positions": X.ravel()}, "positions", "2 or 3 columns"),
        ({"positions": [[1, 2], [3]]}, "positions", "different lengths"),
        ({"positions": X + 0j}, "positions", "complex"),
        ({"positions": np.ma.masked_less(X, 1)}, "positions", "masked"),
        ({"positions": X, "velocities": np.where(X == 2.25, math.nan, V)}, "velocities", "nan in row 1"),
        ({"positions": X, "velocities": V[:, :2]}, "velocities", "(64, 3)"),
        ({"positions": X, "radii": [0.5, 0.5]}, "radii", "each of the 64"),
        ({"positions": X, "ids": np.arange(64) - 1}, "ids", "-1 in row 0"),
        ({"positions": X, "ids": np.arange(64) / 2}, "ids", "0.5 in row 1"),
        ({"radii": 0.5}, "radii", "needs `positions`"),
        ({"densty": 0.3}, "densty", "did you mean `density`"),
        ({"density": math.nan}, "density", "density"),
        ({"threads": 0}, "threads", "`threads`"),
        ({"threads": "many"}, "threads", "`threads`"),
        ({"seed": object()}, "seed", "object"),
        ({"species": [{"radius": -1}]}, "species.0.radius", "species.0.radius"),
    ],
)
def test_a_wrong_argument_is_named(keys, argument, words):
    with pytest.raises(warpball.InputError) as refusal:
        warpball.Simulation(**keys)
    assert refusal.value.argument == argument and words in str(refusal.value)


def test_events_are_those_of_the_log():
    keys = {"balls": 100, "boundary": "wall", "time": 2}
    warpball.run(**keys, events="events.csv")
    events = pd.DataFrame(np.concatenate(list(warpball.Simulation(**keys, threads=2, sectors=2).events())))
    log = pd.read_csv("events.csv", dtype=str)
    assert len(log) > 500 and ((events["kind"] == warpball.EventKind.WALL) == (log["kind"] == "wall")).all()
    for column in log.columns.drop("kind"):
        np.testing.assert_array_equal(events[column], [float(cell) for cell in log[column]])


def test_frames_are_those_of_a_trajectory_and_last_through_files():
    keys = {"balls": 60, "density": 0.1, "time": 0.7, "chain": 3, "friction": 0.2, "dim": 2}
    keys |= {"species": [{"name": "small", "radius": 0.45}, {"name": "big"}]}
    warpball.run(**keys, trajectory="run.xyz", every=0.1)
    warpball.convert("run.xyz", "run.csv", all_frames=True)
    frames = list(warpball.Simulation(**keys).frames(0.1))
    assert [frame.time for frame in frames] == [count / 10 for count in range(8)]
    for ours, theirs in zip(frames, warpball.read_all("run.csv"), strict=True):
        for name in ("positions", "velocities", "radii", "ids", "types", "spins", "box"):
            np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))
    frames[-1].write("end.gsd")
    assert len(warpball.read("end.gsd").bonds[0].pairs) == 40
    with pytest.raises(warpball.InputError, match="force"):
        frames[0].write("end.gsd")
    frames[-1].write("end.data")
    again = warpball.run(frames[-1], time=1, friction=0.2)
    assert again["gyration_radius"] and again["collisions"] > 0
    with pytest.raises(warpball.InputError, match="absent"):
        next(warpball.read_all("absent.xyz"))


@pytest.mark.parametrize("dim", [2, 3])
def test_freud_and_ase_see_the_same_balls(dim):
    import freud

    sim = warpball.Simulation(balls=256, dim=dim, density=0.4, time=1, measure="order")
    sim.advance_to(1)
    frame, summary = sim.frame(), sim.finish()
    box, points = frame.to_freud()
    nearest = freud.locality.AABBQuery(box, points).query(points, {"num_neighbors": 1, "exclude_ii": True})
    assert nearest.toNeighborList().distances.min() == pytest.approx(1 + summary["min_gap"], abs=1e-5)
    atoms = frame.to_ase()
    assert atoms.get_kinetic_energy() == pytest.approx(summary["kinetic_energy"])
    assert np.sort(atoms.get_all_distances(mic=True).ravel())[256] == pytest.approx(1 + summary["min_gap"])


def test_decisions_are_replayed_and_checkpoints_resumed():
    sim = warpball.Simulation(balls=100, density=0.2, time=2)
    sim.advance_to(0.5)
    sim.decide("kick", ball=7, velocity=np.array([0, 0, 5]))
    sim.decide("remove", ball=3)
    assert len(sim.positions) == 99 and 3 not in sim.frame().ids
    sim.save("half.ckpt")
    with pytest.raises(warpball.InputError):
        sim.save("half.ckpt")
    assert "<svg" in sim.report().html and "srcdoc" in sim.report()._repr_html_() and not sim.summary()["finished"]
    end = sim.finish()
    assert warpball.run(**end["scenario"])["digest"] == end["digest"]
    assert warpball.resume("half.ckpt", threads=2)["digest"] == end["digest"]
    with pytest.raises(warpball.RunError, match="has ended"):
        sim.advance_to(3)


def test_other_threads_run_and_an_interrupt_saves_the_checkpoint(capsys):
    def interrupt():
        while not os.path.exists("run.ckpt"):
            time.sleep(0.01)
        time.sleep(1.5)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        warpball.run(balls=100, time=1e7, checkpoint="run.ckpt")
    assert "progress:" in capsys.readouterr().err
    sim = warpball.Simulation.from_checkpoint("run.ckpt")
    assert sim.time > 0 and sim.digest == warpball.run(balls=100, time=sim.time)["digest"]


def test_an_interrupt_ends_a_set_up():
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        warpball.Simulation(balls=5000, start="jammed")


def test_a_sweep_gives_a_table_and_a_profile_has_its_sectors():
    table = warpball.sweep({"base": {"balls": 50, "time": 1}, "grid": {"density": [0.1, 0.2]}})
    assert list(table["density"]) == [0.1, 0.2] and len(pd.DataFrame(table)) == 2
    assert list(table["collisions"]) == [warpball.run(balls=50, time=1, density=it)["collisions"] for it in (0.1, 0.2)]
    with pytest.raises(warpball.InputError, match="did you mean `density`"):
        warpball.sweep({"grid": {"densty": [0.1]}})
    summary = warpball.run(balls=500, time=1, threads=2, sectors=4)
    assert pd.json_normalize(summary.sectors)["committed"].sum() == summary["collisions"]
