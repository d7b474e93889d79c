/** A request that is turned down with another status than an InputError's 400. */
export class RequestRefusal extends Error {
  readonly statusCode: 401 | 403 | 404 | 409 | 410 | 412 | 413 | 415 | 422 | 429 | 503 | 507;

  constructor(statusCode: RequestRefusal['statusCode'], message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

export function notFound(what: string, id: string): RequestRefusal {
  return new RequestRefusal(404, `This lab has no ${what} "${id}".`);
}

/** The bucket can't be used just now. Nothing was lost, and the same work can be tried again. */
export class StoreOutage extends RequestRefusal {
  /** The lab's settings are at fault, so waiting won't help. */
  readonly isMistake: boolean;

  constructor(message: string, { isMistake = false } = {}) {
    super(503, message);
    this.isMistake = isMistake;
  }
}
