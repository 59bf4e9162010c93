"""The sections of docs/figures.md, in the order in which they are measured and shown.

Other pages link to the titles. No text here may state a result, since it must hold for any run.
"""

from dataclasses import dataclass, field

INTRODUCTION = (
    """The manual's measured speeds and memory use are all on this page. `bench/figures.py` wrote it from one run on one
    machine, and kept what each benchmark printed in [figures.json](figures.json). Do not edit it by hand.""",
    """Unless a section says otherwise, the balls are equal spheres in a periodic box at packing fraction 0.3, which is
    called the usual fluid here. A rate is timed from the first prediction to the last commit. It includes building the
    search for neighbours, but not the set-up, which places the balls or reads them from a file.""",
    """A machine's speed changes from minute to minute, so the runs that are compared take turns, as many times as
    `--repeats` says. A ratio is the median of the ratios within each turn, and may differ a little from the ratio of
    the medians beside it. [Performance](performance.md) explains what decides these figures.""",
)


@dataclass(frozen=True)
class Section:
    name: str
    title: str
    command: str
    method: str
    # One for each table that the command prints.
    captions: tuple[str, ...] = ("",)
    # The option of figures.py without which it is not run, and the one that holds its peers.
    needs: str = ""
    peers: str = ""
    is_sweep: bool = False
    # The columns to show, with their headings, where the command's own will not do.
    columns: dict[int, str] = field(default_factory=dict)
    # A pattern for a sentence of the output that follows the tables.
    remark: str = ""
    # More words for a smoke run, where --shrink is not enough.
    smoke: tuple[str, ...] = ()


SECTIONS = [
    Section(
        "single",
        "One thread",
        "bench/speed.py single --repeats 3",
        """Each run starts from a melted state, and lasts long enough for the lists of neighbours to be renewed. The
        runs of a million balls are long, and are made once. If the table compares with EDMD, that is the program of
        Smallenburg, "Efficient event-driven simulations of hard spheres", with its thermostat off. It starts from the
        same state and runs for the same simulated time, in whichever of its variants was fastest in a short trial.""",
        peers="peer",
    ),
    Section(
        "threads",
        "Two threads",
        "bench/speed.py threads --repeats 9",
        """Two separate serial runs at the same time are the most that two cores can give, so one run on two threads is
        compared with the sum of their rates. The last column is the share of executed events that Time Warp rolled
        back. The runs of a million balls are repeated a third as often as the others.""",
    ),
    Section(
        "wells",
        "Square wells",
        "bench/wells.py --repeats 1",
        """The wells have width 1.5 and depth 1, at number density 0.5 and kT 2. An event is a collision, or a pair
        reaching the edge of its well. DynamO, if it is in the table, starts from the same file.""",
        peers="dynamo",
    ),
    Section(
        "memory",
        "Memory",
        "bench/speed.py memory --balls 1e6 1e7",
        "This is the peak resident memory of the whole process, with its ghosts and history, in one short run each.",
    ),
    Section(
        "small",
        "Small systems",
        "bench/speed.py small --balls 100 2000 5000 8000 20000 --repeats 3",
        "A run with default flags chooses its own threads. It is compared with `--engine serial`, set-up included.",
    ),
    Section(
        "awkward",
        "Awkward systems",
        "bench/speed.py kinds awkward --repeats 3",
        "Each system runs on one thread, and is compared with the usual fluid of as many balls.",
        captions=("", "The sizes or free paths of these systems suit no ordinary grid."),
    ),
    Section(
        "simd",
        "Vector instructions",
        "bench/speed.py simd --repeats 3",
        "10,000 balls run on one thread, with the widest vectors that the processor has and with none.",
    ),
    Section(
        "balance",
        "Uneven loads",
        "bench/speed.py balance --repeats 3",
        "Each scenario has 100,000 balls in a cloud that fills a small part of the box.",
    ),
    Section(
        "instructions",
        "Instructions",
        "bench/instructions.py",
        """Valgrind counts the instructions of a longer and a shorter run, and the difference is divided by the
        difference in collisions. The sectors take turns on one thread, between fixed borders. Valgrind has no AVX-512,
        so on x86 these are counts for AVX2.""",
        smoke=("disks",),
    ),
    Section(
        "phold",
        "PHOLD",
        "bench/phold.py --time 4000 --repeats 5",
        """The model is [the default one](kernel.md#phold). The rates count committed events, and each program is timed
        from its start to its exit. If the table has a row for ROOT-Sim, that is its own PHOLD with the same
        parameters.""",
        peers="phold_peer",
    ),
    Section(
        "strain",
        "The kernel under strain",
        "bench/kernel.py --only memory --only crowding --repeats 3",
        "Runs that are compared for time must end with the same digest. They use two threads unless a row says more.",
    ),
    Section(
        "advice",
        "Advice and statistics",
        "bench/kernel.py --only faults --only overhead --repeats 3",
        """The first three runs have a planted fault. The script reads the advice in [the run's report](profiling.md),
        follows it, and compares the two runs. The other rows give the cost of a window that is far too wide, and of
        the statistics themselves.""",
    ),
    Section(
        "projection",
        "Projection to many cores",
        "bench/projection.py --balls 1e4 1e5 1e6 --cores 2 16 64 --repeats 2",
        """These speed-ups come from [a model](scaling.md#the-model), with costs that were measured in this run. There
        is one sector for each core. The steps and the processor time are those of all sectors together. The time on
        messages includes the predictions of stragglers, GVT and scheduling. The last column checks the model against a
        real run on two threads: above 1, the model is too hopeful.""",
    ),
    Section(
        "what-if",
        "What if",
        "bench/what_if.py --repeats 3",
        """A run on one thread [projects](profiling.md#what-if) its rate on two, and a run on two threads then measures
        it.""",
    ),
    Section(
        "cluster",
        "Projection to many machines",
        "bench/projection.py --balls 1e8 --nodes 64 --repeats 3",
        "These figures come from [a model](mpi.md#projection) of a cluster with 64 cores in each node.",
    ),
    Section(
        "ranks",
        "MPI ranks",
        "bench/ranks.py --time 0.5 --repeats 3",
        """A million balls run with one thread in each rank, and the ranks talk through shared memory. Four ranks are
        run only for their memory. Every digest must be the serial one.""",
        needs="mpi",
    ),
    Section(
        "network",
        "MPI over a slow network",
        "bench/network.py --time 0.5 --repeats 2",
        """A million balls run on two ranks, which talk over TCP between two network namespaces. The wire is a Python
        thread that shares their cores, and so it slows the run even when it adds no delay.""",
        needs="network",
    ),
    Section(
        "python",
        "Python",
        "bench/binding.py --repeats 5",
        "The first row compares a run that is advanced in 30 calls with one that is advanced in one, on one thread.",
        needs="python",
    ),
    Section(
        "starts",
        "Starts",
        "bench/speed.py starts",
        "Each start is made once, with default threads. The table under [Memory](#memory) has the default start.",
    ),
    Section(
        "files",
        "State files",
        "bench/io.py --repeats 2",
        """A state of a million spheres is converted to its own format, and the best time counts. Writing includes the
        flush to disk.""",
    ),
    Section(
        "checkpoints",
        "Checkpoints",
        "bench/outputs.py checkpoints --balls 1e5 1e6 --repeats 3",
        """Writing includes the flush to disk, and reading is from the page cache. Neither includes copying the balls
        out of the engine, or building the engine again.""",
    ),
    Section(
        "trajectory",
        "Trajectories",
        "bench/outputs.py trajectory --balls 20000 --repeats 8",
        "The run writes one GSD frame for every 20 collisions of a ball. The whole process is timed.",
    ),
    Section(
        "viewer",
        "The viewer",
        "node bench/viewing.mjs --only slowdown --time 8 --repeats 5",
        "A client watches all 100,000 balls of a run with `--serve`. It shares the run's cores, and draws nothing.",
        needs="viewer",
    ),
    Section(
        "obstacles",
        "Obstacles",
        "bench/obstacles.py --repeats 2",
        "One torus is cut into more and more triangles. The times are for one event on the serial engine.",
    ),
    Section(
        "bodies",
        "Rigid bodies",
        "bench/bodies.py --only speed --repeats 3",
        "Tumbling cubes fill 0.2 of their cage.",
    ),
    Section(
        "broad-phase",
        "Sweep-and-prune",
        "bench/bodies.py --only count size complexity --repeats 3",
        """These are the tables of [the study of sweep-and-prune](studies/sweep-and-prune.md). The collisions and the
        times are for one body in one unit of simulated time, on one thread.""",
        captions=(
            "More and more cubes fill 0.1 of their cage.",
            "1,000 bodies of one size are in a cage of side 20.",
            "1,000 faceted spheres of diameter 1 are in the same cage.",
        ),
    ),
    Section(
        "stepping",
        "Time steps",
        "bench/stepping.py",
        "These are the tables of [the study of time steps](studies/stepping.md). Each row is one run on one thread.",
        captions=(
            "A point bounces in a square, and its last position is compared with the closed form.",
            "A gas of 4,000 spheres is compared with the exact engine's. Z is its compressibility factor.",
        ),
        is_sweep=True,
    ),
    Section(
        "spheres",
        "Sectoring in three dimensions",
        "bench/sectoring.py --only spheres",
        """This is the design of Paulo and Malone, which [the study of sectoring](studies/sectoring.md) describes. Each
        time is for one unit of simulated time on one thread. It comes from a single short run, so close times may
        change places.""",
        captions=(
            "",
            "Their regression is fitted to the 60 runs with 1, 216 and 1000 cells. A dash is a dropped term.",
        ),
        is_sweep=True,
    ),
    Section(
        "disks",
        "Sectoring in two dimensions",
        "bench/sectoring.py --only disks",
        "This is Doescher's design, timed in the same way.",
        is_sweep=True,
    ),
    Section(
        "adaptive",
        "Sectoring a cluster",
        "bench/sectoring.py --only cluster",
        """Of 10,000 balls, 90% start in 1% of a walled box, and run for 2 units of time on one thread. The counts are
        means of three seeds, and the times are medians.""",
        is_sweep=True,
    ),
    Section(
        "ten-thousand",
        "Sectoring 10,000 balls",
        "bench/sectoring.py --only ten-thousand",
        """Each row is one run of one unit of time, in the walled cube of Paulo and Malone. For `auto`, the comparisons
        are the lanes of its vectors, empty ones included.""",
        is_sweep=True,
    ),
    Section(
        "trees",
        "Trees of meshes",
        "cargo bench --bench contacts -- trees",
        """This section and the next four belong to [the study of contacts](studies/contacts.md), and run on one thread.
        One ring of about 10,000 triangles tumbles through another. The figures are for one pose, averaged over 100.""",
        captions=(
            "In slow motion, a step is about a fiftieth of a triangle's side.",
            "In fast motion, a step is twenty times as long.",
        ),
        needs="contacts",
        columns={
            0: "tree",
            1: "ms to build",
            2: "tests of volumes",
            3: "tests of triangles",
            4: "ms a query",
            5: "tests of volumes with tracking",
            6: "tests of triangles with tracking",
            7: "ms a query with tracking",
        },
    ),
    Section(
        "parry",
        "Meshes beside parry",
        "cargo bench --bench contacts -- parry",
        "A query lists the pairs at one pose, without tracking. A build makes the trees of both meshes.",
        needs="contacts",
        columns={
            0: "triangles in each mesh",
            1: "pairs",
            2: "ms a query with `obb`",
            3: "with `18-dop`",
            4: "with parry",
            5: "with parry's tree and our test",
            6: "ms a build with `obb`",
            7: "with `18-dop`",
            8: "with parry",
        },
    ),
    Section(
        "ball-mesh",
        "A ball against a mesh",
        "cargo bench --bench contacts -- balls",
        "A query finds a ball's first contact with the inside of a sphere of radius 10, from scattered places.",
        needs="contacts",
        columns={
            0: "ball's radius",
            1: "ns a query with 1,000 triangles",
            2: "with 10,000",
            3: "with 100,000",
            5: "triangles tested",
        },
    ),
    Section(
        "sampling",
        "Searching a sample of triangles",
        "cargo bench --bench contacts -- sampling",
        "A swarm searches for the intersecting pairs within a sample of each mesh. The times are medians of five seeds.",
        needs="contacts",
        columns={
            0: "triangles drawn from each mesh",
            1: "ms to find 10% of the sample's pairs",
            2: "50%",
            3: "70%",
            4: "90%",
        },
    ),
    Section(
        "swarms",
        "Swarms beside the tree",
        "cargo bench --bench contacts -- methods",
        "Each method searches all the triangles of the two rings. The times are medians of five seeds.",
        needs="contacts",
        columns={0: "method", 5: "ms for a million evaluations"},
        remark=r"A search first orders .* tests\.",
    ),
]
