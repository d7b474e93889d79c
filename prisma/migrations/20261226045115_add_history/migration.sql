-- CreateTable
CREATE TABLE "Track" (
    "id" SERIAL NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "target" TEXT NOT NULL,
    "lineage" TEXT NOT NULL,
    "states" BYTEA NOT NULL,

    CONSTRAINT "Track_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Point" (
    "id" SERIAL NOT NULL,
    "trackId" INTEGER NOT NULL,
    "repositoryName" TEXT NOT NULL,
    "suite" TEXT NOT NULL,
    "runId" TEXT NOT NULL,
    "jobId" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "commit" TEXT,
    "tree" TEXT NOT NULL,
    "reference" TEXT,
    "class" TEXT NOT NULL,
    "formerReference" TEXT,
    "formerClass" TEXT,
    "environmentHash" TEXT NOT NULL,
    "verdict" "Verdict" NOT NULL,
    "reason" TEXT NOT NULL,
    "built" BOOLEAN,
    "tested" BOOLEAN NOT NULL,
    "passed" INTEGER NOT NULL,
    "failing" INTEGER NOT NULL,
    "flaky" INTEGER NOT NULL,
    "worse" INTEGER NOT NULL,
    "notRun" TEXT NOT NULL,

    CONSTRAINT "Point_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "KnownEnvironment" (
    "hash" TEXT NOT NULL,
    "content" JSONB NOT NULL,

    CONSTRAINT "KnownEnvironment_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "KnownCase" (
    "repositoryName" TEXT NOT NULL,
    "number" INTEGER NOT NULL,
    "name" TEXT NOT NULL,

    CONSTRAINT "KnownCase_pkey" PRIMARY KEY ("repositoryName","number")
);

-- CreateTable
CREATE TABLE "Turn" (
    "pointId" INTEGER NOT NULL,
    "caseNumber" INTEGER NOT NULL,
    "before" TEXT NOT NULL,
    "now" TEXT NOT NULL,
    "earlierId" INTEGER,
    "formerNumber" INTEGER,
    "flake" TEXT,

    CONSTRAINT "Turn_pkey" PRIMARY KEY ("caseNumber","pointId")
);

-- CreateTable
CREATE TABLE "Series" (
    "trackId" INTEGER NOT NULL,
    "quantity" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "pointIds" INTEGER[],
    "values" REAL[],
    "steps" JSONB NOT NULL,

    CONSTRAINT "Series_pkey" PRIMARY KEY ("trackId","name","quantity")
);

-- CreateTable
CREATE TABLE "OpSupport" (
    "trackId" INTEGER NOT NULL,
    "op" TEXT NOT NULL,
    "passed" INTEGER NOT NULL,
    "failing" INTEGER NOT NULL,
    "unsupported" INTEGER NOT NULL,
    "types" JSONB NOT NULL,

    CONSTRAINT "OpSupport_pkey" PRIMARY KEY ("trackId","op")
);

-- CreateTable
CREATE TABLE "SupportChange" (
    "pointId" INTEGER NOT NULL,
    "op" TEXT NOT NULL,
    "types" TEXT NOT NULL,
    "gained" INTEGER NOT NULL,
    "lost" INTEGER NOT NULL,

    CONSTRAINT "SupportChange_pkey" PRIMARY KEY ("pointId","op","types")
);

-- CreateTable
CREATE TABLE "PointNews" (
    "pointId" INTEGER NOT NULL,
    "content" JSONB NOT NULL,

    CONSTRAINT "PointNews_pkey" PRIMARY KEY ("pointId")
);

-- CreateIndex
CREATE UNIQUE INDEX "Track_repositoryName_target_lineage_key" ON "Track"("repositoryName", "target", "lineage");

-- CreateIndex
CREATE UNIQUE INDEX "Point_jobId_key" ON "Point"("jobId");

-- CreateIndex
CREATE INDEX "Point_trackId_suite_id_idx" ON "Point"("trackId", "suite", "id");

-- CreateIndex
CREATE INDEX "Point_repositoryName_at_runId_idx" ON "Point"("repositoryName", "at", "runId");

-- CreateIndex
CREATE INDEX "KnownCase_name_idx" ON "KnownCase" USING HASH ("name");

-- CreateIndex
CREATE INDEX "Turn_flake_pointId_idx" ON "Turn"("flake", "pointId");

-- AddForeignKey
ALTER TABLE "Point" ADD CONSTRAINT "Point_trackId_fkey" FOREIGN KEY ("trackId") REFERENCES "Track"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Point" ADD CONSTRAINT "Point_environmentHash_fkey" FOREIGN KEY ("environmentHash") REFERENCES "KnownEnvironment"("hash") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Turn" ADD CONSTRAINT "Turn_pointId_fkey" FOREIGN KEY ("pointId") REFERENCES "Point"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Series" ADD CONSTRAINT "Series_trackId_fkey" FOREIGN KEY ("trackId") REFERENCES "Track"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "OpSupport" ADD CONSTRAINT "OpSupport_trackId_fkey" FOREIGN KEY ("trackId") REFERENCES "Track"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "SupportChange" ADD CONSTRAINT "SupportChange_pointId_fkey" FOREIGN KEY ("pointId") REFERENCES "Point"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "PointNews" ADD CONSTRAINT "PointNews_pointId_fkey" FOREIGN KEY ("pointId") REFERENCES "Point"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
