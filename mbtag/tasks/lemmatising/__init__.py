"""How lemmas are proposed and ranked. The task and its labeller are in `tasks/lemmas.py`."""
