"""The running collector: its ports, its receivers and the processes beside it.

`supervisor.run` starts it all. Who may call is decided in `gate`, the HTTP routes are listed in
`http`, and background jobs in `worker`.
"""
