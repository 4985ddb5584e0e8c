"""Running a lab's agent for a step. Nothing else in graftbench starts one."""
