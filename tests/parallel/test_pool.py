"""A real scheduler and two workers on loopback. The last tests end a worker, and then the scheduler."""

import _thread
import asyncio
import ssl
import subprocess
import sys
import threading
import time
from pathlib import Path

import dask
import distributed
import numpy as np
import psutil
import pytest

from mgpu_kernel import MatlabError, Session
from mgpu_kernel.library.parallel import pool as pools
from mgpu_kernel.library.parallel import sharing
from mgpu_kernel.library.parallel.local import LocalCluster
from mgpu_kernel.runtime.context import Console

SCRIPTS = sorted((Path(__file__).parents[1] / "matlab" / "parallel").glob("*.m"))
DRAWS = """
rng(7);
parfor i = 1:9, a(i, :) = [rand, randn, gather(rand(1, 'gpuArray'))]; end
parfor (i = 1:9, 1), b(i) = sum(randperm(50, 3)); end
drawn = [a(:)', b, rand];
"""


@pytest.fixture(scope="module")
def cluster():
    cluster = LocalCluster()
    try:
        cluster.address = cluster.start(2)
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def pooled(cluster, make_session):
    session = make_session()
    credentials = cluster.security.get_tls_config_for_role("client")
    settings = {"ca-file": "ca_file", "client.cert": "cert", "client.key": "key"}
    with dask.config.set(
        {f"distributed.comm.tls.{name}": credentials[each] for name, each in settings.items()}
    ):
        session.run(f"pool = parpool('{cluster.address}');")
    return session


def once_there(name, action):
    """Act from another thread when a worker has made a file."""
    file = Path(name).resolve()

    def watch():
        deadline = time.monotonic() + 60
        while not file.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        if file.exists():
            action()

    threading.Thread(target=watch, daemon=True).start()


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.stem)
def test_script(pooled, script):
    pooled.run("assert(pool.NumWorkers == 2)")
    pooled.run_file(script)


def test_each_process_listens_once_on_loopback(cluster):
    for process in cluster.processes:
        connections = psutil.Process(process.pid).net_connections()
        assert [each.laddr.ip for each in connections if each.status == "LISTEN"] == ["127.0.0.1"]


@pytest.mark.parametrize("holder", ["the owner", "no TLS", "no key", "another key"])
def test_only_the_pools_own_key_is_answered(pooled, cluster, holder):
    security = distributed.Security.temporary() if holder == "another key" else cluster.security
    context = security.get_connection_args("client")["ssl_context"]
    if holder == "no key":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # only the pool may refuse

    async def identify(address):
        if holder == "no TLS":
            address = address.replace("tls://", "tcp://")
        async with distributed.rpc(address, connection_args={"ssl_context": context}, timeout=20) as server:
            return (await server.identity())["type"]

    addresses = [cluster.address, *pooled.context.state(pools.Pools).current.workers()]
    if holder == "the owner":
        assert [asyncio.run(identify(each)) for each in addresses] == ["Scheduler", "Worker", "Worker"]
    else:
        for address in addresses:
            with pytest.raises(OSError) as refusal:
                asyncio.run(identify(address))
            assert not isinstance(refusal.value, TimeoutError)


def test_a_local_pool_names_a_missing_package(cpu, monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography", None)
    with pytest.raises(MatlabError, match="pip install --upgrade cryptography"):
        cpu.run("parpool(1)")


def test_draws_do_not_depend_on_the_pool(pooled, cpu):
    pooled.run(DRAWS)
    cpu.run(DRAWS)
    assert np.array_equal(pooled["drawn"], cpu["drawn"])


def test_functions_travel_without_their_files(pooled, monkeypatch):
    files = {
        "lib/outer.m": "function y = outer(x)\ny = inner(x) + hidden(x);\nend\n"
        "function y = inner(x)\nif x > 0, y = 1 + inner(x - 1); else, y = 0; end\nend",
        "lib/private/hidden.m": "function y = hidden(x)\ny = 100 * x;\nend",
        "lib/+a/+b/c.m": "function y = c(x)\narguments\nx double = 3\nend\ny = -x;\nend",
        "lib/named.m": "function y = named(x)\ny = x / 2;\nend",
        "lib/scaler.m": "function f = scaler(k)\nf = @apply; g = @(x) other(x);\n"
        "function y = apply(x)\ny = g(x);\nend\nfunction y = other(x)\ny = k * x;\nend\nend",
    }
    for name, text in files.items():
        pooled.write_file(name, text)
    parcel = pools.Parcel
    monkeypatch.setattr(pools, "Parcel", lambda *parts: parcel(*parts[:-1], ["missing"]))
    pooled.run("function y = twice(x), y = 2 * x; end")
    loop = """
        parfor i = 1:3
            r(i, :) = [outer(i), f(i), g(i), a.b.c(), feval('named', i), feval(['tw' 'ice'], i)];
            made{i} = @(x) twice(x) + i;
        end
        """
    pooled.run("addpath lib; f = scaler(7); h = @twice; g = @(x) h(x) + f(1);" + loop + "z = made{3}(10);")
    assert pooled["r"].tolist() == [[101 * i, 7 * i, 2 * i + 7, -3, i / 2, 2 * i] for i in (1, 2, 3)]
    assert pooled["z"] == 23
    pooled.write_file("lib/private/hidden.m", "function y = hidden(x)\ny = 1000 * x;\nend")
    pooled.run(loop)
    assert pooled["r"][0, 0] == 1001


def test_values_travel(pooled):
    pooled.run("""
        m = containers.Map({'a'}, {4}); S = speye(40); S \\ ones(40, 1); F = griddedInterpolant([0 1], [0 2]);
        F(0.1); D = decomposition(2 * S(:, [2:40, 1]), 'lu');
        E = decomposition([2 1; 1 3]);
        G = gpuArray([1 2]); L = dlarray([1; 2], 'CB');
        plain = {int64(9007199254740993), single(1i), "text", ['ab'; 'cd'], struct('a', {1, 2}), ...
            ones(300) + 1, S};
        f = inline('x + 1'); count = @(varargin) nargin; d = dictionary("k", 2);
        parfor i = 1:2
            copies{i} = plain;
            r(i, :) = [m('a'), F(0.5), sum(D \\ ones(40, 1)), sum(E \\ [3; 4]), f(1), d("k"), isgpuarray(G)];
            pinned{i} = G * i;
            labels{i} = dims(L);
            assert(count(1, 2) == 2)
        end
        assert(isequal(copies{2}, plain) && issparse(copies{1}{end}) && strcmp(labels{2}, 'CB'))
        assert(norm(r(2, :) - [4 1 20 2 2 2 1]) < 1e-12)
        assert(isgpuarray(pinned{2}) && isequal(gather(pinned{2}), [2 4]))
        """)
    with pytest.raises(MatlabError, match="parallel.Pool cannot be sent"):
        pooled.run("parfor i = 1:2, n(i) = pool.NumWorkers; end")


def test_broadcast_data_is_sent_once_and_sliced_data_in_slices(pooled, monkeypatch):
    sizes, pack = [], pools.pack
    for module in (pools, sharing):
        monkeypatch.setattr(module, "pack", lambda *a, **k: sizes.append(len(data := pack(*a, **k))) or data)
    pooled.run("B = rand(1e3, 100); C = rand(1e3, 100); parfor i = 1:100, r(i) = B(1) + sum(C(:, i)); end")
    assert 1.6e6 < sum(sizes) < 1.7e6


def test_output_and_progress_reach_the_cell(pooled, monkeypatch):
    class Watcher(Console):
        def __init__(self):
            self.text, self.warnings, self.fractions = [], [], []
            self.write, self.write_error = self.text.append, self.warnings.append

        def progress(self, key, fraction, label):
            self.fractions.append(fraction)

    monkeypatch.setattr(sharing, "_PROGRESS_AFTER", 0)
    console = Watcher()
    pooled.run("parfor i = 1:5, fprintf('%d,', i); if i == 2, warning('odd'), end, end", console)
    assert "".join(console.text) == "1,2,3,4,5,"
    assert console.warnings == ["Warning: odd\n"]
    assert console.fractions[-2:] == [1, None]


def test_an_error_has_the_line_of_the_body(pooled):
    pooled.run("function check(i)\nif i == 7, error('my:id', 'Bad %d.', i), end\nend")
    with pytest.raises(MatlabError) as failure:
        pooled.run("a = zeros(1, 8); s = 0;\nparfor i = 1:8\n a(i) = i; s = s + i;\n check(i)\nend")
    assert (failure.value.identifier, failure.value.message) == ("my:id", "Bad 7.")
    assert [(place.function, place.line) for place in failure.value.stack] == [("check", 2), ("", 4)]
    assert not pooled["a"].any() and pooled["s"] == 0


def test_a_worker_without_a_gpu_uses_its_cpu(gpu, monkeypatch):
    gpu.run("x = gpuArray(1:3);")
    for variable in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
        monkeypatch.setenv(variable, "missing.json")
    gpu.run("parpool('Threads', 1); parfor i = 1:2, r(i, :) = gather(x * i); end")
    assert gpu["r"].tolist() == [[1, 2, 3], [2, 4, 6]]


def test_unsigned_subtraction_from_a_double_is_refused(pooled):
    with pytest.raises(MatlabError, match="give 'x' that class"):
        pooled.run("x = 100; parfor i = 1:4, x = x - uint8(i); end")


def test_large_results_come_back(pooled):
    pooled.run("parfor i = 1:2, R{i} = i * ones(2500); end, assert(sum(R{2}(:)) == 2 * 2500^2)")


def test_an_interrupt_stops_the_workers(pooled):
    once_there("began", _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        pooled.run("a = 1:8; parfor i = 1:8, a(i) = 0; fclose(fopen('began', 'w')); while true, end, end")
    assert pooled["a"].all()
    pooled.run("assert(wait(parfevalOnAll(@() 1, 1), 'finished', 30))")


def test_cancel_frees_the_worker(pooled):
    pooled.run("""
        F = parfeval(@pause, 0, 600);
        assert(~wait(F, 'finished', 0.2) && isempty(fetchNext(F, 0)))
        cancel(F)
        assert(strcmp(F.Error.identifier, 'parallel:fevalqueue:ExecutionCancelled'))
        G = parfevalOnAll(@() isempty(gcp), 1);
        assert(wait(G, 'finished', 30) && isequal(fetchOutputs(G), [true; true]))
        """)


def test_a_script_with_no_main_guard_is_quiet_and_leaves_no_process():
    Path("script.py").write_text(
        "import psutil\nfrom mgpu_kernel import Session\ns = Session('cpu')\n"
        "s.run(\"parpool('Processes', 1); t = 0; parfor i = 1:4, t = t + i; end\")\n"
        "s.close()\n"
        "print(s.run('disp(isempty(gcp(\"nocreate\")))').output.strip(), psutil.Process().children())"
    )
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("1 []\n", "")


def test_queues_and_constants(pooled):
    result = pooled.run("""
        Q = parallel.pool.DataQueue; afterEach(Q, @(k) fprintf('%d ', k)); C = parallel.pool.Constant(@() 10);
        parfor k = 1:6, send(Q, k + C.Value); end
        P = parallel.pool.PollableDataQueue; F = parfeval(@() send(P, {1, 'a'}), 0);
        [x, ok] = poll(P, 60); assert(ok && isequal(x, {1, 'a'}))""")
    assert sorted(result.output.split()) == [str(k) for k in range(11, 17)]


def test_a_lost_worker_changes_nothing(pooled, cluster):
    sweep = """
        rng(3); order = [];
        parfor i = 1:24
            if i == 9, fclose(fopen(mark, 'w')); end
            pause(nap * (1 + 10 * (i == 9)));
            a(i) = i + rand; order = [order, i]; fprintf('%d ', i);
        end
        """
    serial = Session("cpu")
    expected = serial.run("nap = 0; mark = 'serial';" + sweep).output
    once_there("halfway", cluster.processes[1].kill)
    assert pooled.run("nap = 0.04; mark = 'halfway';" + sweep).output == expected
    assert np.array_equal(pooled["a"], serial["a"]) and np.array_equal(pooled["order"], serial["order"])
    pooled.run("assert(pool.NumWorkers == 1)")


def test_losing_the_scheduler_is_an_error(pooled, cluster):
    once_there("began", cluster.processes[0].kill)
    with pytest.raises(MatlabError, match="has shut down"):
        pooled.run("parfor i = 1:2, fclose(fopen('began', 'w')); pause(60); end")
    pooled.run("assert(isempty(gcp('nocreate')))")
