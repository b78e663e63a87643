import { serveJobs } from "../node/serve-jobs.ts";
import { JOBS } from "./jobs.ts";

serveJobs(JOBS);
