"""The peers and brokers, each started on loopback and stopped afterwards."""

import json
import os
import socket
import subprocess
import tempfile
import urllib.parse
import urllib.request
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from fleet import HOST, START, TIME, VALUE, Fleet
from measure import wait_until

LOOPBACK = "127.0.0.1"


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def scratch() -> Path:
    return Path(tempfile.mkdtemp(dir=os.environ["PGHOST"]))


@contextmanager
def serving(port: int, *command: str) -> Iterator[None]:
    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, port)) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(command[0], listening, 60)
            yield
        finally:
            server.kill()


class PromQL:
    """A server with Prometheus's HTTP API."""

    def __init__(self, port: int) -> None:
        self.port = port
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def request(self, path: str, body: bytes | None = None) -> bytes:
        with self.opener.open(f"http://{LOOPBACK}:{self.port}{path}", body) as response:
            return bytes(response.read())

    def ready(self) -> bool:
        try:
            return bool(self.request("/api/v1/labels"))
        except OSError:
            return False

    def increase(self, fleet: Fleet, width: int) -> bytes:
        return self.request("/api/v1/query_range?" + urllib.parse.urlencode({
            "query": f"increase(bytes[{width}s])", "step": width, "nocache": 1,
            "start": START + width, "end": START + fleet.seconds}))

    def rows(self, fleet: Fleet, width: int) -> list[tuple[str, float, float]]:
        return [(series["metric"]["host"], end - width, float(value))
                for series in json.loads(self.increase(fleet, width))["data"]["result"]
                for end, value in series["values"]]


class Victoria(PromQL):
    def gauge(self, name: str, *types: str) -> float:
        return sum(float(line.split()[-1])
                   for line in self.request("/metrics").decode().splitlines()
                   if line.startswith(tuple(f'{name}{{type="{kind}' for kind in types)))

    def receive(self, pages: Iterable[bytes], samples: int) -> None:
        """Import Prometheus text, on a connection for each core, until all is visible."""
        def flushed() -> bool:
            self.request("/internal/force_flush")
            return self.gauge("vm_rows", "storage") == samples

        with ThreadPoolExecutor(os.cpu_count()) as senders:
            list(senders.map(lambda page: self.request("/api/v1/import/prometheus", page), pages))
        wait_until("VictoriaMetrics to flush", flushed)

    def at_rest(self) -> bool:
        return self.gauge("vm_active_merges", "storage", "indexdb") == 0

    def settle(self) -> None:
        wait_until("VictoriaMetrics to end its merges", self.at_rest)

    def merge(self) -> None:
        """Merge the data as far as it will go."""
        def merged() -> bool:
            self.request("/internal/force_merge")
            return self.gauge("vm_parts", "storage") == 1 and self.at_rest()

        wait_until("VictoriaMetrics to merge", merged)

    def load(self, pages: Iterable[bytes], samples: int) -> None:
        self.receive(pages, samples)
        self.merge()

    def size(self) -> float:
        return self.gauge("vm_data_size_bytes", "storage", "indexdb")


def exposition(fleet: Fleet, time_suffix: bytes) -> Iterator[bytes]:
    template = b'bytes{host="host-' + HOST + b'"} ' + VALUE + b" " + TIME + time_suffix + b"\n"
    for page in fleet.spell(template):
        yield b" ".join(filter(None, page.split(b" ")))


@contextmanager
def victoria() -> Iterator[Victoria]:
    port = free_port()
    with serving(port, "victoria-metrics", f"-httpListenAddr={LOOPBACK}:{port}",
                 f"-storageDataPath={scratch()}", "-retentionPeriod=100y", "-search.disableCache"):
        yield Victoria(port)


@contextmanager
def prometheus_in(folder: Path, *arguments: str) -> Iterator[PromQL]:
    """A Prometheus that scrapes nothing."""
    port = free_port()
    with serving(port, "prometheus", f"--web.listen-address={LOOPBACK}:{port}",
                 "--config.file=/dev/null", f"--storage.tsdb.path={folder}/data",
                 "--storage.tsdb.retention.time=100y", *arguments):
        server = PromQL(port)
        wait_until("Prometheus", server.ready)
        yield server


@contextmanager
def prometheus(fleet: Fleet) -> Iterator[PromQL]:
    """A Prometheus that holds the fleet."""
    folder = scratch()
    with open(folder / "fleet", "wb") as file:
        file.writelines(exposition(fleet, b""))
        file.write(b"# EOF\n")
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "--max-block-duration=200h",
                    "openmetrics", folder / "fleet", folder / "data"],
                   check=True, stdout=subprocess.DEVNULL)
    with prometheus_in(folder) as server:
        yield server


@contextmanager
def redis_server() -> Iterator[int]:
    port = free_port()
    with serving(port, "redis-server", "--bind", LOOPBACK, "--port", str(port), "--save", "",
                 "--dir", str(scratch())):
        yield port


@contextmanager
def kafka_mock(topic: str, partitions: int) -> Iterator[str]:
    """librdkafka's mock cluster with one topic; yields its address."""
    with subprocess.Popen("mock_kafka", stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as mock:
        assert mock.stdin and mock.stdout
        address = mock.stdout.readline().strip()
        print("topic", topic, partitions, file=mock.stdin, flush=True)
        assert mock.stdout.readline() == "ok\n"
        yield address
