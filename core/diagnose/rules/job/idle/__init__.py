"""Why a job is idle: a module for each link between the queue and a slot. `chain` walks them."""
