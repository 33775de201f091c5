AWSTemplateFormatVersion: "2010-09-09"
Description: The instance profiles that ray_cluster.yaml names.

Parameters:
  CorpusBucket: { Type: String, Description: The bucket of the corpus. The cluster only reads it. }
  StoreBucket: { Type: String, Description: The bucket of the store. }

Resources:
  Data:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [Ref: HeadRole, Ref: WorkerRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:ListBucket, s3:GetObject]
            Resource:
              - Fn::Sub: arn:aws:s3:::${CorpusBucket}
              - Fn::Sub: arn:aws:s3:::${CorpusBucket}/*
          - Effect: Allow
            Action: [s3:ListBucket, s3:GetObject, s3:PutObject, s3:DeleteObject]
            Resource:
              - Fn::Sub: arn:aws:s3:::${StoreBucket}
              - Fn::Sub: arn:aws:s3:::${StoreBucket}/*

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }]

  HeadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{ Effect: Allow, Principal: { Service: ec2.amazonaws.com }, Action: sts:AssumeRole }]

  Autoscaling:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Roles: [Ref: HeadRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [ec2:Describe*, ec2:RunInstances]
            Resource: "*"
          - Effect: Allow
            Action: ec2:CreateTags
            Resource: "*"
            Condition: { StringEquals: { ec2:CreateAction: RunInstances } }
          - Effect: Allow # only on machines that Ray started
            Action: [ec2:CreateTags, ec2:TerminateInstances]
            Resource: "*"
            Condition: { StringLike: { aws:ResourceTag/ray-cluster-name: "*" } }
          - Effect: Allow
            Action: iam:PassRole
            Resource: { Fn::GetAtt: [WorkerRole, Arn] }
          - Effect: Allow # the images' ids
            Action: ssm:GetParameters
            Resource: arn:aws:ssm:*::parameter/aws/service/*
          - Effect: Allow # an account's first spot instance
            Action: iam:CreateServiceLinkedRole
            Resource: "*"
            Condition: { StringEquals: { iam:AWSServiceName: spot.amazonaws.com } }

  Worker:
    Type: AWS::IAM::InstanceProfile
    Properties: { InstanceProfileName: rahgnn-worker, Roles: [Ref: WorkerRole] }

  Head:
    Type: AWS::IAM::InstanceProfile
    Properties: { InstanceProfileName: rahgnn-head, Roles: [Ref: HeadRole] }
