package main

import _ "time/tzdata" // Schedules name time zones, and the image has no files of them.
