-- AlterTable
ALTER TABLE "Attempt" ADD COLUMN     "builtAt" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "GithubRepository" ADD COLUMN     "private" BOOLEAN,
ADD COLUMN     "publicUntil" TIMESTAMPTZ(3);

-- AlterTable
ALTER TABLE "Run" ADD COLUMN     "author" TEXT,
ADD COLUMN     "branch" TEXT,
ADD COLUMN     "commit" TEXT,
ADD COLUMN     "pull" INTEGER,
ADD COLUMN     "title" TEXT;

-- AlterTable
ALTER TABLE "Task" ADD COLUMN     "awaitsDrained" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "Session" (
    "hash" TEXT NOT NULL,
    "tokenId" TEXT,
    "personId" BIGINT,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Session_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "SignInLink" (
    "hash" TEXT NOT NULL,
    "tokenId" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "SignInLink_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "Person" (
    "id" BIGINT NOT NULL,
    "login" TEXT NOT NULL,
    "reads" TEXT[],
    "writes" TEXT[],
    "checkedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Person_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Action" (
    "id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,
    "by" TEXT NOT NULL,
    "via" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "repository" TEXT,
    "subject" TEXT,
    "detail" TEXT,
    "status" INTEGER,

    CONSTRAINT "Action_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Drain" (
    "agentId" TEXT NOT NULL,
    "deviceId" TEXT NOT NULL,
    "by" TEXT NOT NULL,
    "reason" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Drain_pkey" PRIMARY KEY ("agentId","deviceId")
);

-- CreateTable
CREATE TABLE "LogMark" (
    "attemptId" TEXT NOT NULL,
    "offset" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "text" TEXT NOT NULL,

    CONSTRAINT "LogMark_pkey" PRIMARY KEY ("attemptId","offset")
);

-- CreateTable
CREATE TABLE "JobDigest" (
    "jobId" TEXT NOT NULL,
    "content" JSON NOT NULL,

    CONSTRAINT "JobDigest_pkey" PRIMARY KEY ("jobId")
);

-- CreateIndex
CREATE INDEX "Action_subject_idx" ON "Action"("subject");

-- CreateIndex
CREATE INDEX "Attempt_agentId_deviceId_startedAt_idx" ON "Attempt"("agentId", "deviceId", "startedAt");

-- CreateIndex
CREATE INDEX "Run_parentId_idx" ON "Run"("parentId");

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Session" ADD CONSTRAINT "Session_personId_fkey" FOREIGN KEY ("personId") REFERENCES "Person"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SignInLink" ADD CONSTRAINT "SignInLink_tokenId_fkey" FOREIGN KEY ("tokenId") REFERENCES "Token"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Drain" ADD CONSTRAINT "Drain_agentId_fkey" FOREIGN KEY ("agentId") REFERENCES "Agent"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "LogMark" ADD CONSTRAINT "LogMark_attemptId_fkey" FOREIGN KEY ("attemptId") REFERENCES "Attempt"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "JobDigest" ADD CONSTRAINT "JobDigest_jobId_fkey" FOREIGN KEY ("jobId") REFERENCES "Job"("id") ON DELETE CASCADE ON UPDATE CASCADE;
