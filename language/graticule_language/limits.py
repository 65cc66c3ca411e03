"""How large a program may be. Past one of these the answer is `limit-exceeded`, not a hang.

docs/limits.md says what each one counts, and a test holds it to these figures.
"""

import sys

# Text.
FILE_CHARACTERS = 16_000_000
DECLARATION_TOKENS = 300_000
EXPRESSION_DEPTH = 2_000
NUMBER_DIGITS = 400

# Types and units.
BASIS_VECTORS = 12
BLADE_PAIRS = 300_000  # in one product
VALUE_SCALARS = 1_000_000  # in one value
TYPE_DEPTH = 64
TYPE_PARTS = 4_096  # fields and items, in one type
INSTANCE_PARTS = 1_000  # of one function's argument types, by way of one declaration's calls
UNIT_EXPONENT = 1_000
UNIT_DECADES = 150  # so that the ratio of two units is a float

# Code.
CONSTANT_EXPONENT = 1_000_000
CONSTANT_STEPS = 2_000_000  # to evaluate one constant
EMITTED_OPERATIONS = 400_000  # in one function or kernel, calls inlined
BROADCAST_CALLS = 50_000_000  # that the smaller arrays of an input file may be stretched to

# Systems.
SYSTEM_NODES = 100_000
SYSTEM_CHANNELS = 500_000
CHANNEL_DEPTH = 100_000_000
SPACED_PAIRS = 250_000  # of kernels that one policy keeps apart or together
SPIN_NODES = 254  # Spin runs 255 processes, and one of them schedules the others
GPU_CHANNEL_BYTES = 2**31
SWEEP_POINTS = 10_000

# Chips.
CHIP_NODES = 1_000_000
FABRIC_NODES = 300_000  # of any chip but a plain grid, since each is built
FABRIC_LINKS = 1_000_000
FABRIC_STEPS = 3_000_000  # to lay out one chip; a node or a link is one
FRACTAL_LEVELS = 30
CHIP_ADDRESSES = 10_000_000  # columns times rows
CHIP_COST = 1e30  # in SI units, so that no sum of costs overflows
DEVICE_TREE_INCLUDES = 50
DEVICE_TREE_FILES = 1_000  # each counted as often as it is included
DEVICE_TREE_BYTES = 16_000_000  # of those files, and of all that macros make
DEVICE_TREE_NUMBER_BITS = 1_024
DEVICE_TREE_MACRO_TOKENS = 100_000  # made while one use of a macro is expanded
VERILOG_BITS = 5_000_000
VERILOG_WIRES = 10_000_000  # from one bit to another
VERILOG_TURNS = 200_000  # of procedural loops, in all

# Meshes.
MESH_BYTES = 2**29  # of one file
MESH_ELEMENTS = 5_000_000  # triangles or tetrahedra; and as many vertices
MESH_COORDINATE = 1e40  # these two so that no measure of a mesh overflows
MESH_SCALE = 1e25
MESH_TRIALS = 20_000_000  # pairs of elements tried, in the search for T-junctions or for cavities
MESH_DEFECTS = 5  # shown of each kind; the rest are counted
MESH_NAMES = 8  # elements named in one message
POLYGON_STEPS = 20_000_000  # to split the concave faces of one mesh

# Spiking networks.
NEURON_STATES = 64
NETWORK_NEURONS = 100_000_000  # sources of spikes of every kind
NETWORK_SYNAPSES = 2_000_000_000  # expected, where they are random
SEED = 2**63 - 1
LISTED_SYNAPSES = 2**28  # of one connection that is built or run
NETWORK_STEPS = 2**30  # so that the sum of two fits 32 bits
RECORDED_EVENTS = 50_000_000  # spikes, and likewise samples of state
MAPPED_NEURONS = 2**22
MAPPED_CORES = 2**12
NIR_EXPORTED_ENTRIES = 50_000_000  # of all matrices, which a reader has to hold at once
NIR_NUMBERS = 100_000_000
NIR_PRINTED_NUMBERS = 20_000
NIR_OBJECTS = 200_000
NIR_DEPTH = 64


def allow_deep_nesting() -> None:
    """Gives Python enough frames to walk the deepest expression allowed, and its code."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * EXPRESSION_DEPTH))
