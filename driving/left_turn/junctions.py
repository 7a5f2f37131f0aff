"""The built-in junctions and their traffic, written as SUMO's files."""

import subprocess
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement

from driving.extra import require
from ipk.errors import UsageError

CARS_AN_HOUR = {"low": 700, "medium": 1100, "high": 1500}  # of those with priority, at a junction
MINOR_SHARE = 0.08  # of that rate, on each route that must yield to us
# Each kind's share, whether it brakes for a car that takes its right of way, and how it drives.
DRIVERS = {
    "careful": (0.25, True, {"speedFactor": "normc(0.9,0.06,0.7,1.1)", "tau": 1.4, "accel": 2.0}),
    "ordinary": (0.5, False, {"speedFactor": "normc(1,0.08,0.8,1.2)", "tau": 1.1, "accel": 2.6}),
    "aggressive": (0.25, False, {"speedFactor": "normc(1.2,0.08,1,1.4)", "tau": 0.7, "accel": 3.4}),
}


@dataclass(frozen=True)
class Layout:
    """Nodes have names of one letter, so a road or a route is a string of them."""

    nodes: dict[str, tuple[float, float]]
    major_roads: tuple[str, ...]
    minor_roads: tuple[str, ...]
    ours: str
    priority_routes: dict[str, float]  # with their shares of the traffic
    minor_routes: tuple[str, ...] = ()
    lanes: int = 1  # in each direction of a major road
    speed: float = 13.9
    signals: str = ""


_CROSS = {"C": (0.0, 0.0), "S": (0, -80), "N": (0, 160), "W": (-80, 0), "E": (80, 0)}
_ONCOMING = {"NCS": 0.85, "NCW": 0.15}
_SIDE_STREETS = "WCE", "ECW"
LAYOUTS = {
    "four_way": Layout(_CROSS, ("SCN",), ("WCE",), "SCW", _ONCOMING, _SIDE_STREETS),
    "t": Layout(
        {"C": (0, 0), "S": (0, -80), "W": (-160, 0), "E": (160, 0)},
        ("WCE",),
        ("SC",),
        "SCW",
        {"WCE": 0.45, "WCS": 0.1, "ECW": 0.45},
    ),
    "multi_lane": Layout(_CROSS, ("SCN",), ("WCE",), "SCW", _ONCOMING, _SIDE_STREETS, lanes=2),
    # Its traffic has green for under half of the time, and is as dense then as elsewhere.
    "signalled": Layout(
        _CROSS, ("SCN",), ("WCE",), "SCW", {"NCS": 0.38, "NCW": 0.07}, _SIDE_STREETS, signals="C"
    ),
    "skewed": Layout(
        _CROSS | {"N": (30, 180), "W": (-72, 36), "E": (72, -36)},
        ("SCN",),
        ("WCE",),
        "SCW",
        _ONCOMING,
        _SIDE_STREETS,
        lanes=2,
        speed=16.7,
    ),
    # Straight through a signal at A, left across the oncoming traffic at C, left out of a T at W.
    "town": Layout(
        _CROSS
        | {"S": (0, -200), "A": (0, -110), "a": (-60, -110), "b": (60, -110)}
        | {"W": (-130, 0), "U": (-130, 160), "D": (-130, -160)},
        ("SACN", "UWD"),
        ("aAb", "WCE"),
        "SACWD",
        {"NCAS": 0.5, "UWD": 0.5, "DWU": 0.5},
        ("aAb", "bAa"),
        signals="A",
    ),
}


def write_network(name: str, folder: Path) -> Path:
    if name not in LAYOUTS:
        raise UsageError(f"There is no junction {name!r}. There are: {', '.join(LAYOUTS)}.")
    layout, nodes, edges = LAYOUTS[name], Element("nodes"), Element("edges")
    for node, (x, y) in layout.nodes.items():
        kind = "traffic_light" if node in layout.signals else "priority"
        _add(nodes, "node", id=node, x=x, y=y, type=kind)
    for road in *layout.major_roads, *layout.minor_roads:
        is_major = road in layout.major_roads
        build = {"priority": 1 + is_major, "numLanes": layout.lanes if is_major else 1}
        for start, end in (*pairwise(road), *pairwise(road[::-1])):
            _add(
                edges,
                "edge",
                id=start + end,
                to=end,
                speed=layout.speed,
                **{"from": start},
                **build,
            )
    net = folder / f"{name}.net.xml"
    netconvert = Path(require("sumo").SUMO_HOME, "bin", "netconvert")
    files = "-n", _write(nodes, folder / "nodes.xml"), "-e", _write(edges, folder / "edges.xml")
    # Without a phase of its own for left turns, their green is permissive.
    options = "--no-turnarounds --tls.left-green.time 0 --tls.cycle.time 50 --xml-validation never"
    options += " --junctions.limit-turn-speed 3.5"  # m/s^2 to the side
    subprocess.run(
        [netconvert, *files, "-o", net, *options.split()], check=True, capture_output=True
    )
    return net


def write_routes(name: str, density: str, folder: Path) -> Path:
    if density not in CARS_AN_HOUR:
        raise UsageError(f"There is no density {density!r}. There are: {', '.join(CARS_AN_HOUR)}.")
    layout, routes = LAYOUTS[name], Element("routes")
    shares = layout.priority_routes | dict.fromkeys(layout.minor_routes, MINOR_SHARE)
    for route, nodes in {"ego": layout.ours, **{nodes: nodes for nodes in shares}}.items():
        _add(routes, "route", id=route, edges=" ".join(map("".join, pairwise(nodes))))
    for driver, (of_drivers, brakes_for_us, manner) in DRIVERS.items():
        _add(routes, "vType", id=driver, **manner)
        for route, of_traffic in shares.items():
            rate = CARS_AN_HOUR[density] / 3600 * of_traffic * of_drivers
            timing = {"begin": 0, "end": 10**6, "period": f"exp({rate:.5f})"}
            start = {"departSpeed": "max", "departLane": "best"}
            flow = _add(
                routes, "flow", id=f"{route}_{driver}", type=driver, route=route, **timing, **start
            )
            if route in layout.priority_routes and not brakes_for_us:
                _add(flow, "param", key="junctionModel.ignoreTypes", value="ego")
    return _write(routes, folder / f"{name}_{density}.rou.xml")


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def _write(root: Element, path: Path) -> Path:
    ElementTree(root).write(path)
    return path
