"""Each database as a test sees it: its `target`, the `rows` of a table, and a user who can `insert` one."""

import json
import shutil
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from tests.export.sheets_stand_in import KEY, SheetsStandIn
from tests.services import Service


class Sql:
    def __init__(self, target, connection):
        self.target, self.run = target, connection.execute

    def rows(self, table):
        cursor = self.run(f'SELECT * FROM "{table}"')
        return [dict(zip((column[0] for column in cursor.description), row, strict=True)) for row in cursor]

    def insert(self, table, v):
        self.run(f'CREATE TABLE IF NOT EXISTS "{table}" (v text)')
        self.run(f"INSERT INTO \"{table}\" (v) VALUES ('{v}')")


class Mongo:
    def __init__(self, target, database):
        self.target, self.database = target, database

    def rows(self, table):
        return list(self.database[table].find())

    def insert(self, table, v):
        self.database[table].insert_one({"v": v})


class Fire:
    def __init__(self, target, client):
        self.target, self.client = target, client

    def rows(self, table):
        return [document.to_dict() for document in self.client.collection(table).stream()]

    def insert(self, table, v):
        self.client.collection(table).add({"v": v})


class Book:
    def __init__(self, target, api):
        self.target, self.api = target, api

    def rows(self, table):
        header, *rows = self.api.cells(table)
        return [{name: None if cell == "" else cell for name, cell in zip(header, row, strict=True)} for row in rows]

    def insert(self, table, v):
        if all(tab["title"] != table for tab in self.api.tabs.values()):
            self.api.tabs[99] = {"title": table, "cells": [["v"]], "notes": []}
        cells = self.api.cells(table)
        cells.insert(2, [v] + [""] * (len(cells[0]) - 1))


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(tmp_path / "out.sqlite", isolation_level=None)) as connection:
        yield Sql(tmp_path / "out.sqlite", connection)


@pytest.fixture
def postgres(postgres_url):
    import psycopg

    with psycopg.connect(postgres_url, autocommit=True) as connection:
        yield Sql(postgres_url, connection)


@pytest.fixture
def mongodb(mongodb_url):
    from pymongo import MongoClient

    with MongoClient(mongodb_url) as client:
        yield Mongo(mongodb_url, client.get_default_database())


@pytest.fixture(scope="session")
def firestore_emulator():
    sdk = Path(shutil.which("gcloud") or "gcloud").resolve().parent.parent
    jar = sdk / "platform/cloud-firestore-emulator/cloud-firestore-emulator.jar"
    if not (jar.exists() and shutil.which("java")):
        pytest.skip("the Firestore emulator is not installed (gcloud's cloud-firestore-emulator, and java)")
    server = Service()
    server.command = ["java", "-XX:TieredStopAtLevel=1", "-Duser.language=en", "-cp", jar]
    server.command += [
        "com.google.cloud.datastore.emulator.firestore.CloudFirestore",
        "--host",
        "127.0.0.1",
        "--port",
        server.port,
    ]
    with server:
        yield server


@pytest.fixture
def firestore(firestore_emulator, monkeypatch):
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.firestore import Client

    monkeypatch.setenv("FIRESTORE_EMULATOR_HOST", f"127.0.0.1:{firestore_emulator.port}")
    project = f"demo-{uuid.uuid4().hex[:12]}"
    with closing(Client(project, AnonymousCredentials())) as client:
        yield Fire(f"firestore://{project}", client)


@pytest.fixture(scope="session")
def private_key():
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import rsa

    form = (serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return rsa.generate_private_key(65537, 2048).private_bytes(*form).decode()


@pytest.fixture
def sheets(server, private_key, tmp_path, monkeypatch):
    from requests.adapters import HTTPAdapter

    send = HTTPAdapter.send

    def send_to_stand_in(adapter, request, **options):
        request.url = request.url.replace("https://sheets.googleapis.com/", f"{server.url}/")
        assert request.url.startswith(f"{server.url}/")
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", send_to_stand_in)
    monkeypatch.setattr("spa_crawler.export.sheets_api.PAUSES", (0, 0, 0))
    key = {"client_email": "crawler@test.example", "token_uri": f"{server.url}/token", "private_key": private_key}
    (tmp_path / "key.json").write_text(json.dumps(key))
    return Book(f"gsheet://{KEY}?credentials={tmp_path}/key.json", SheetsStandIn(server))
