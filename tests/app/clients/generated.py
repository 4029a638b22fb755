"""Run in the clients' environment, beside the generated package: python generated.py URL."""

import sys

from housefit_client import Client
from housefit_client.api.training_and_pricing import predict, train
from housefit_client.models import House, HouseRows, Sale, Sales

rows = [Sale.from_dict({"area": area, "price": 10 + 2 * area}) for area in (1, 2, 4, 7, 9)]
with Client(sys.argv[1], raise_on_unexpected_status=True) as client:
    trained = train.sync(client=client, body=Sales(rows=rows), model="generated")
    house = House(area=5)
    one = predict.sync(client=client, body=house, model=trained.model)
    many = predict.sync(client=client, body=HouseRows(rows=[house]), model=trained.model)
print(trained.version, one.price, many.predictions[0].price)
