"""Send MLServer raw tensors over gRPC, which wrk cannot. Prints calls a second, then the prices."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter

import grpc
import numpy as np
from mlserver.grpc import dataplane_pb2, dataplane_pb2_grpc

address, houses, seconds = sys.argv[1], np.load(sys.argv[2]), float(sys.argv[3])
stub = dataplane_pb2_grpc.GRPCInferenceServiceStub(grpc.insecure_channel(address))
request = dataplane_pb2.ModelInferRequest(
    model_name="direct",
    inputs=[{"name": "X", "datatype": "FP64", "shape": houses.shape}],
    raw_input_contents=[houses.tobytes()],
)
prices = np.frombuffer(stub.ModelInfer(request, wait_for_ready=True).raw_output_contents[0])
start = perf_counter()


def keep_calling(_: int) -> int:
    calls = 0
    while perf_counter() - start < seconds:
        stub.ModelInfer(request)
        calls += 1
    return calls


with ThreadPoolExecutor() as pool:
    total = sum(pool.map(keep_calling, range(2)))
print(json.dumps([total / (perf_counter() - start), prices.tolist()]))
