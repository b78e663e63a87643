import { serveJobs } from "../node/threads/serve-jobs.ts";
import { JOBS } from "./jobs.ts";

serveJobs(JOBS);
