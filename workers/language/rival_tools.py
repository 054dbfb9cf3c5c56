"""Families of rival tools and techniques, with the general words for them.

Two sentences that differ only in a rival conflict at sight, and the curator never takes them for one statement.
"""

from collections import defaultdict
from collections.abc import Iterable

_FAMILIES = (
    "database db sql orm postgres postgresql mysql mariadb sqlite mongodb mongo dynamodb cassandra oracle sqlalchemy "
    "prisma hibernate activerecord",
    "npm pnpm yarn bun lockfile",
    "pip poetry uv pipenv conda hatch",
    "maven gradle bazel cmake",
    "webpack vite esbuild rollup parcel bundler",
    "react vue angular svelte solidjs htmx jquery",
    "redux zustand mobx recoil jotai pinia",
    "css tailwind sass scss bootstrap styling stylesheet",
    "django flask fastapi rails express fastify nestjs spring laravel",
    "python java kotlin golang rust typescript javascript ruby scala php",
    "pytest unittest jest vitest mocha junit rspec",
    "playwright cypress selenium puppeteer",
    "formatter linter ruff black flake8 prettier eslint biome",
    "indent indentation tabs spaces",
    "queue broker kafka rabbitmq sqs nats pubsub celery sidekiq kinesis",
    "cache caching redis memcached valkey varnish",
    "elasticsearch opensearch solr algolia meilisearch typesense",
    "rest graphql grpc soap trpc",
    "websocket websockets sse polling",
    "json yaml toml xml protobuf avro messagepack csv parquet",
    "jwt jwts oauth oidc saml cookie cookies sessions",
    "bcrypt argon2 argon2id scrypt pbkdf2 md5 sha1 sha256",
    "aws gcp azure heroku vercel netlify cloudflare",
    "kubernetes k8s ecs nomad lambda serverless",
    "terraform pulumi cloudformation cdk ansible",
    "ci jenkins circleci buildkite travis teamcity",
    "datadog prometheus grafana sentry splunk honeycomb",
    "nginx apache caddy traefik haproxy envoy",
    "monorepo polyrepo repositories repos",
    "monolith microservice microservices",
    "rebase rebased squash squashed merge merged",
    "uuid uuids uuidv4 uuidv7 ulid autoincrement bigint",
    "utc timezone timezones timestamps",
    "pagination paginate paginated paging cursor cursors offset",
    "sync synchronous synchronously async asynchronous asynchronously",
    "stripe paypal adyen braintree",
    "sendgrid mailgun postmark ses smtp",
    "snowflake bigquery redshift databricks clickhouse",
    "jira trello asana",
    "i18n translation translations localisation localization locale",
)

_MEMBERS = [frozenset(family.split()) for family in _FAMILIES]
_FAMILY_OF = {member: number for number, members in enumerate(_MEMBERS) for member in members}
_GENERAL = frozenset(
    """database db sql orm lockfile bundler css styling stylesheet formatter linter indent indentation queue broker
    cache caching ci cookie cookies sessions serverless timezone timezones timestamps pagination paginate paginated
    paging smtp i18n translation translations localisation localization locale""".split()  # noqa: SIM905
)


def are_rivals(one: str, other: str) -> bool:
    """Whether these are two specific tools of one family, and not general words or two spellings of one tool."""
    one, other = one.casefold(), other.casefold()
    related = one in _FAMILY_OF and _FAMILY_OF[one] == _FAMILY_OF.get(other)
    return related and not {one, other} & _GENERAL and one[:5] != other[:5]


def named(terms: Iterable[str]) -> dict[int, set[str]]:
    """The members that these terms name, by family."""
    found: dict[int, set[str]] = defaultdict(set)
    for term in terms:
        if term in _FAMILY_OF:
            found[_FAMILY_OF[term]].add(term)
    return dict(found)


def name_rivals(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether each of two texts, given as its terms, names a member of one family that the other does not."""
    ours, theirs = named(one), named(other)
    return any(
        ours[family] - theirs[family] and theirs[family] - ours[family] for family in ours.keys() & theirs.keys()
    )
