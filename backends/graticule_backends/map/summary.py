"""The totals of a run, and how far its energy is from the least that physics allows."""

from math import log

from graticule_backends.map.history import History, Json
from graticule_backends.simulation.summary import assumption

_BOLTZMANN = 1.380649e-23  # J/K, exact in the SI
_KELVIN = 300


def summary_of(history: History, tiles_used: int) -> Json:
    report = history.report
    energy, dormancy = dict(report["energy_joules"]), report["dormancy"]
    total = energy.pop("total")
    return {
        "events": report["events"],
        "seconds": report["time_seconds"],
        "energyJoules": total,
        "energyTerms": [{"name": name, "joules": joules} for name, joules in energy.items()],
        "meanPowerWatts": report["mean_power_watts"],
        "activityVolumeSeconds": report["activity_volume_seconds"],
        "utilisation": report["utilisation"],
        "saturation": report["saturation"],
        "dormancy": dormancy["asleep"],
        "tilesUsed": tiles_used,
        "tilesInAll": tiles_used + dormancy["empty_tiles"],
        "hops": sum(len(line.route) for line in history.lines),
        "landauer": _landauer(history, total),
        "outputs": [
            {
                "name": name,
                "values": port["values"],
                "meanLatencySeconds": (port["latency_seconds"] or {}).get("mean"),
                "throughputPerSecond": port["throughput_per_second"],
            }
            for name, port in report["ports"].items()
        ],
        "assumed": [assumption(*each) for each in report["assumed"].items()],
    }


def _landauer(history: History, spent: float) -> Json:
    operations = sum(history.report["operations"].values())
    bits = operations * history.word_bits
    counted = "instructions" if history.machines else "operations"
    least = bits * _BOLTZMANN * _KELVIN * log(2)
    return {
        "bits": bits,
        "kelvin": _KELVIN,
        "joules": least,
        "ratio": spent / least if bits else None,
        "method": (
            f"Each of the run's {operations:,} {counted} "
            f"is taken to erase one word of {history.word_bits} bits, and each bit to cost "
            f"kT ln 2 at {_KELVIN} K. An operation that erases less has a lower bound, so this "
            "is an estimate, good to an order of magnitude."
        ),
    }
