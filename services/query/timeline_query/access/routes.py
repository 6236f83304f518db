"""The routes about access."""

from timeline_query.access import access_log, keys, members, names, sign_in, viewers

routes = [
    *sign_in.routes,
    *sign_in.whoami_routes,
    *members.routes,
    *keys.routes,
    *names.routes,
    *viewers.routes,
    *access_log.routes,
]
