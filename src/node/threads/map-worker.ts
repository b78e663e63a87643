import { mapJob } from "./map-records.ts";
import { serveJobs } from "./serve-jobs.ts";

serveJobs({ map: mapJob });
