"""The part of the Google Sheets API v4 that the target uses, with the limits that its reference states."""

import copy
import json
import re

from aiohttp import web
from openpyxl.utils import range_boundaries

KEY = "sheet-1"


class Invalid(Exception):
    pass


def failure(status, message):
    return web.json_response({"error": {"code": status, "message": message}}, status=status)


def trimmed(cells):
    cells = list(cells)
    while cells and cells[-1] in ("", []):
        cells.pop()
    return cells


class SheetsStandIn:
    def __init__(self, server):
        self.tabs = {0: {"title": "Sheet1", "cells": [[""] * 26 for _ in range(10)], "notes": []}}
        self.refusals = []  # Statuses for the next calls; None lets one through.
        self.read_only = False
        self.writes = 0
        server.json("/token", {"access_token": "granted", "expires_in": 3600})
        server.fallback = self._answer

    def cells(self, title):
        return next(tab["cells"] for tab in self.tabs.values() if tab["title"] == title)

    async def _answer(self, request):
        body = await request.content.read()
        key, call = re.fullmatch(r"/v4/spreadsheets/([\w-]+)(.*)", request.path).groups()
        if self.refusals and (status := self.refusals.pop(0)):
            return failure(status, "Quota exceeded" if status == 429 else "The service is unavailable")
        if request.headers.get("Authorization") != "Bearer granted":
            return failure(401, "No valid credentials")
        if key != KEY:
            return failure(404, "Requested entity was not found.")
        if self.read_only and request.method == "POST":
            return failure(403, "The caller does not have permission")
        before = copy.deepcopy(self.tabs) if call == ":batchUpdate" else self.tabs
        try:
            if len(body) > 2_000_000:
                raise Invalid("Payload over 2 MB")
            calls = {"": self._get, "/values:batchGet": self._read, "/values:batchUpdate": self._write}
            return web.json_response(calls.get(call, self._change)(json.loads(body) if body else request.query))
        except Invalid as error:
            self.tabs = before
            return failure(400, str(error))

    def _get(self, query):
        sheets = []
        for number, tab in self.tabs.items():
            size = {"rowCount": len(tab["cells"]), "columnCount": len(tab["cells"][0])}
            properties = {"sheetId": number, "title": tab["title"], "gridProperties": size}
            sheets.append({"properties": properties} | ({"developerMetadata": tab["notes"]} if tab["notes"] else {}))
        return {"properties": {"title": "Book"}, "sheets": sheets}

    def _locate(self, a1):
        title, _, corners = a1.rpartition("!")
        cells = self.cells(title[1:-1].replace("''", "'"))
        left, top, right, bottom = range_boundaries(corners)
        if bottom > len(cells) or (right or 0) > len(cells[0]):
            raise Invalid(f"Range ({a1}) exceeds grid limits")
        return cells[top - 1 : bottom], range((left or 1) - 1, right or len(cells[0]))

    def _read(self, query):
        found = []
        for a1 in query.getall("ranges"):
            rows, columns = self._locate(a1)
            block = [[row[column] for column in columns] for row in rows]
            values = trimmed(map(trimmed, block if query["majorDimension"] == "ROWS" else zip(*block, strict=True)))
            found.append({"range": a1} | ({"values": values} if values else {}))
        return {"valueRanges": found}

    def _write(self, body):
        self.writes += 1
        if body["valueInputOption"] != "RAW":
            raise Invalid("This stand-in does not parse formulas")
        for block in body["data"]:
            rows, columns = self._locate(block["range"])
            for row, values in zip(rows, block["values"], strict=True):
                for column, value in zip(columns, values, strict=True):
                    if isinstance(value, (list, dict)) or len(str(value)) > 50_000:
                        raise Invalid("Invalid value, or more than 50000 characters in a single cell")
                    if value is not None:
                        row[column] = value
        return {}

    def _change(self, body):
        for request in body["requests"]:
            ((kind, details),) = request.items()
            getattr(self, re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", kind))(**details)
        if sum(len(tab["cells"]) * len(tab["cells"][0]) for tab in self.tabs.values()) > 10_000_000:
            raise Invalid("This action would increase the number of cells in the workbook above the limit")
        return {}

    def update_spreadsheet_properties(self, properties, fields):
        assert (properties, fields) == ({"title": "Book"}, "title")

    def add_sheet(self, properties):
        titles = [tab["title"].lower() for tab in self.tabs.values()]
        if properties["sheetId"] in self.tabs or properties["title"].lower() in titles:
            raise Invalid("That sheet already exists")
        size = properties["gridProperties"]
        cells = [[""] * size["columnCount"] for _ in range(size["rowCount"])]
        self.tabs[properties["sheetId"]] = {"title": properties["title"], "cells": cells, "notes": []}

    def create_developer_metadata(self, developerMetadata):
        number = developerMetadata["location"]["sheetId"]
        self.tabs[number]["notes"].append(developerMetadata | {"metadataId": 100 + number})

    def update_developer_metadata(self, dataFilters, developerMetadata, fields):
        (note,) = self.tabs[dataFilters[0]["developerMetadataLookup"]["metadataId"] - 100]["notes"]
        note[fields] = developerMetadata[fields]

    def append_dimension(self, sheetId, dimension, length):
        cells = self.tabs[sheetId]["cells"]
        if length < 1:
            raise Invalid("Length must be positive")
        if dimension == "ROWS":
            cells += [[""] * len(cells[0]) for _ in range(length)]
        else:
            for row in cells:
                row += [""] * length

    def delete_dimension(self, range):
        assert range["dimension"] == "ROWS"
        del self.tabs[range["sheetId"]]["cells"][range["startIndex"] : range["endIndex"]]

    def update_cells(self, start, rows, fields):
        row = self.tabs[start["sheetId"]]["cells"][start["rowIndex"]]
        for column, cell in enumerate(rows[0]["values"], start["columnIndex"]):
            row[column] = cell[fields]["stringValue"]
