-- CreateEnum
CREATE TYPE "TokenKind" AS ENUM ('admin', 'submit', 'join', 'agent');

-- CreateEnum
CREATE TYPE "RunState" AS ENUM ('queued', 'running', 'done', 'cancelled');

-- CreateEnum
CREATE TYPE "Verdict" AS ENUM ('pass', 'regression', 'unjudged');

-- CreateEnum
CREATE TYPE "TaskState" AS ENUM ('queued', 'leased', 'judging', 'done', 'cancelled');

-- CreateEnum
CREATE TYPE "Ending" AS ENUM ('completed', 'handedBack', 'fault', 'lost', 'withdrawn');

-- CreateTable
CREATE TABLE "Token" (
    "id" TEXT NOT NULL,
    "kind" "TokenKind" NOT NULL,
    "name" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "builtIn" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "revokedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Token_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Agent" (
    "id" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "profile" JSONB NOT NULL,
    "warmTrees" TEXT[],
    "lastSeenAt" TIMESTAMPTZ(3) NOT NULL,
    "pollId" TEXT,
    "waitingUntil" TIMESTAMPTZ(3),

    CONSTRAINT "Agent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "DeviceClass" (
    "name" TEXT NOT NULL,
    "workers" INTEGER NOT NULL,

    CONSTRAINT "DeviceClass_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Repository" (
    "name" TEXT NOT NULL,
    "config" TEXT,

    CONSTRAINT "Repository_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Run" (
    "id" TEXT NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "base" JSONB NOT NULL,
    "head" JSONB NOT NULL,
    "options" JSONB NOT NULL,
    "config" JSONB NOT NULL,
    "priority" INTEGER NOT NULL DEFAULT 0,
    "state" "RunState" NOT NULL DEFAULT 'queued',
    "verdict" "Verdict",
    "notes" TEXT[],
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Job" (
    "id" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "suite" TEXT NOT NULL,
    "class" TEXT,
    "lineage" TEXT,
    "selector" JSONB NOT NULL,
    "required" BOOLEAN NOT NULL,
    "spec" JSONB NOT NULL,
    "verdict" "Verdict",
    "result" JSON,

    CONSTRAINT "Job_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "CaseChange" (
    "jobId" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "change" TEXT NOT NULL,
    "details" JSONB NOT NULL,

    CONSTRAINT "CaseChange_pkey" PRIMARY KEY ("jobId","position")
);

-- CreateTable
CREATE TABLE "Task" (
    "id" TEXT NOT NULL,
    "jobId" TEXT NOT NULL,
    "state" "TaskState" NOT NULL DEFAULT 'queued',
    "fence" INTEGER NOT NULL DEFAULT 0,
    "strandedSince" TIMESTAMPTZ(3),

    CONSTRAINT "Task_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Attempt" (
    "id" TEXT NOT NULL,
    "taskId" TEXT NOT NULL,
    "agentId" TEXT NOT NULL,
    "deviceId" TEXT NOT NULL,
    "fence" INTEGER NOT NULL,
    "startedAt" TIMESTAMPTZ(3) NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,
    "progress" JSONB,
    "ending" "Ending",
    "reason" TEXT,
    "endedAt" TIMESTAMPTZ(3),
    "nextLogChunk" INTEGER NOT NULL DEFAULT 0,
    "logBytes" INTEGER NOT NULL DEFAULT 0,
    "evidenceBytes" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Attempt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "EvidenceChunk" (
    "attemptId" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "EvidenceChunk_pkey" PRIMARY KEY ("attemptId","number")
);

-- CreateTable
CREATE TABLE "CaseList" (
    "hash" TEXT NOT NULL,
    "content" BYTEA NOT NULL,

    CONSTRAINT "CaseList_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "KnownResult" (
    "repositoryName" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "lineage" TEXT NOT NULL,
    "recheckOnBase" TEXT[],

    CONSTRAINT "KnownResult_pkey" PRIMARY KEY ("repositoryName","target","lineage")
);

-- CreateIndex
CREATE UNIQUE INDEX "Token_hash_key" ON "Token"("hash");

-- CreateIndex
CREATE UNIQUE INDEX "Agent_tokenId_key" ON "Agent"("tokenId");

-- CreateIndex
CREATE INDEX "Run_state_idx" ON "Run"("state");

-- CreateIndex
CREATE INDEX "Run_repositoryName_createdAt_idx" ON "Run"("repositoryName", "createdAt");

-- CreateIndex
CREATE UNIQUE INDEX "Job_runId_target_suite_class_key" ON "Job"("runId", "target", "suite", "class");

-- CreateIndex
CREATE UNIQUE INDEX "Task_jobId_key" ON "Task"("jobId");

-- CreateIndex
CREATE INDEX "Task_state_idx" ON "Task"("state");

-- CreateIndex
CREATE INDEX "Attempt_ending_agentId_idx" ON "Attempt"("ending", "agentId");

-- CreateIndex
CREATE UNIQUE INDEX "Attempt_taskId_fence_key" ON "Attempt"("taskId", "fence");

-- AddForeignKey
ALTER TABLE "Agent" ADD CONSTRAINT "Agent_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Run" ADD CONSTRAINT "Run_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "Repository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_runId_fkey" FOREIGN KEY ("runId") REFERENCES "Run"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "CaseChange" ADD CONSTRAINT "CaseChange_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Task" ADD CONSTRAINT "Task_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Attempt" ADD CONSTRAINT "Attempt_taskId_fkey" FOREIGN KEY ("taskId") REFERENCES "Task"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Attempt" ADD CONSTRAINT "Attempt_agentId_fkey" FOREIGN KEY ("agentId") REFERENCES "Agent"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "EvidenceChunk" ADD CONSTRAINT "EvidenceChunk_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "KnownResult" ADD CONSTRAINT "KnownResult_repositoryName_fkey" FOREIGN KEY ("repositoryName") REFERENCES "Repository"("name") ON DELETE RESTRICT ON UPDATE CASCADE;
