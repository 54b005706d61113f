import type {
  DescribeScalableTargetsRequest,
  DescribeScalableTargetsResponse,
  DescribeScalingActivitiesRequest,
  RegisterScalableTargetRequest,
  ScalingActivity,
} from "@aws-sdk/client-application-auto-scaling";
import { scalableDimension, scalingResourceId } from "../../model/scalable";
import type { Side } from "../../model/spec";
import type { ScaledTarget } from "../dynamodb/scaled-target";
import { awsError } from "./service";

/** A caller's change of a target's minimum. */
export interface FloorChange {
  atMs: number;
  index?: string;
  side: Side;
  from: number;
  to: number;
}

type TargetId = Pick<RegisterScalableTargetRequest, "ResourceId" | "ScalableDimension">;

/** Application Auto Scaling's API, for one table. */
export class AutoScalingService {
  readonly floorChanges: FloorChange[] = [];

  constructor(
    private readonly tableName: string,
    private readonly targets: readonly ScaledTarget[],
    private readonly now: () => number,
  ) {}

  DescribeScalableTargets({ ResourceIds }: DescribeScalableTargetsRequest): DescribeScalableTargetsResponse {
    const described = this.targets.map((target) => ({
      ...this.idOf(target),
      ServiceNamespace: "dynamodb" as const,
      MinCapacity: target.bounds.min,
      MaxCapacity: target.bounds.max,
      RoleARN: undefined,
      CreationTime: undefined,
    }));
    return { ScalableTargets: described.filter(({ ResourceId = "" }) => ResourceIds?.includes(ResourceId) ?? true) };
  }

  RegisterScalableTarget(request: RegisterScalableTargetRequest): object {
    const target = this.find(request);
    const { MinCapacity: min = target.bounds.min, MaxCapacity: max = target.bounds.max } = request;
    if (!Number.isInteger(min) || min < 1 || min > max) {
      throw awsError("ValidationException", `The minimum ${min} is not a whole number from 1 to the maximum, ${max}`);
    }
    const { index, side } = target.throughput;
    const atMs = this.now();
    if (min !== target.bounds.min) this.floorChanges.push({ atMs, index, side, from: target.bounds.min, to: min });
    target.setBounds(atMs, { min, max });
    return {};
  }

  DescribeScalingActivities(request: DescribeScalingActivitiesRequest): {
    ScalingActivities: Partial<ScalingActivity>[];
  } {
    const target = this.find({ ResourceId: request.ResourceId, ScalableDimension: request.ScalableDimension });
    const newest = target.activities.toReversed().slice(0, request.MaxResults);
    return {
      ScalingActivities: newest.map(({ atMs, units, refusal }) => ({
        StartTime: new Date(atMs),
        Description: `Setting ${target.throughput.side} capacity units to ${units}.`,
        StatusCode: refusal ? "Failed" : "Successful",
        StatusMessage: refusal,
      })),
    };
  }

  private idOf({ throughput: { side, index } }: ScaledTarget): TargetId {
    return { ResourceId: scalingResourceId(this.tableName, index), ScalableDimension: scalableDimension(side, index) };
  }

  private find({ ResourceId, ScalableDimension }: TargetId): ScaledTarget {
    const target = this.targets.find((one) => {
      const id = this.idOf(one);
      return id.ResourceId === ResourceId && id.ScalableDimension === ScalableDimension;
    });
    if (!target) throw awsError("ValidationException", `${ResourceId} has no target for ${ScalableDimension}`);
    return target;
  }
}
